#include "operand.h"

#include <structmember.h>

enum {
    /* A list up to this long is part of the plan, where evenly spaced indices become strides. */
    SHORT_LIST = 256
};

PyTypeObject *rsp_operand_type;

/* A dense, aligned array in this processor's byte order; or NULL, perhaps with an exception. */
static PyObject *array_of(PyObject *given)
{
    if (PyArray_CheckExact(given) && PyArray_ISCARRAY_RO((PyArrayObject *)given))
        return Py_NewRef(given);
    if ((PyList_Check(given) && PyList_Size(given) <= SHORT_LIST) ||
        (PyTuple_Check(given) && Py_SIZE(given) <= SHORT_LIST))
        return NULL;
    if (PyArray_IsScalar(given, Generic))
        return PyArray_FromScalar(given, NULL);
    return rsp_call_package("restride._numbers", "operand_array", given);
}

static bool fetch(PyObject *given, rsp_fetched *out)
{
    out->array = NULL;
    out->is_float = PyFloat_CheckExact(given);
    if (out->is_float) {
        out->number.f64 = PyFloat_AsDouble(given);
        return true;
    }
    if (PyLong_CheckExact(given)) {
        int overflow;
        out->number.i64 = PyLong_AsLongLongAndOverflow(given, &overflow);
        /* 0 is the default zero point, which the plan had better know: padding can then have it. */
        return !overflow && out->number.i64 != 0;
    }
    PyObject *array = array_of(given);
    if (array && !PyArray_CheckExact(array))
        Py_CLEAR(array);
    out->array = (PyArrayObject *)array;
    return array != NULL;
}

int rsp_add_operand(rsp_operands *operands, PyObject *mark)
{
    for (int i = 0; i < operands->count; i++) {
        if (operands->items[i].mark == mark)
            return i;
    }
    rsp_fetched *next = &operands->items[operands->count];
    if (operands->count == RSP_MAX_OPERANDS || !fetch(((rsp_operand *)mark)->given, next))
        return -1;
    next->mark = Py_NewRef(mark);
    return operands->count++;
}

restride_input rsp_operand_buffer(const rsp_fetched *operand)
{
    if (!operand->array)
        return (restride_input){&operand->number, sizeof operand->number};
    const rsp_span span = rsp_span_of(operand->array);
    return (restride_input){span.start, span.size};
}

/* A new reference, or NULL. */
static PyObject *as_array(const rsp_fetched *operand)
{
    if (operand->array)
        return Py_NewRef((PyObject *)operand->array);
    return PyArray_FROM_OT(((rsp_operand *)operand->mark)->given,
                           operand->is_float ? NPY_FLOAT64 : NPY_INT64);
}

PyObject *rsp_operands_by_mark(const rsp_operands *operands)
{
    PyObject *by_mark = PyDict_New();
    for (int i = 0; by_mark && i < operands->count; i++) {
        PyObject *pair = Py_BuildValue("iN", i, as_array(&operands->items[i]));
        if (!pair || PyDict_SetItem(by_mark, operands->items[i].mark, pair) < 0)
            Py_CLEAR(by_mark);
        Py_XDECREF(pair);
    }
    return by_mark;
}

void rsp_release_operands(rsp_operands *operands)
{
    for (int i = 0; i < operands->count; i++) {
        Py_DECREF(operands->items[i].mark);
        Py_XDECREF((PyObject *)operands->items[i].array);
    }
    operands->count = 0;
}

static PyObject *operand(PyObject *Py_UNUSED(module), PyObject *given)
{
    if (given == Py_None)
        return Py_NewRef(given);
    rsp_operand *self = PyObject_New(rsp_operand, rsp_operand_type);
    if (self)
        self->given = Py_NewRef(given);
    return (PyObject *)self;
}

PyObject *rsp_mark_quantization(PyObject *given)
{
    if (!PyTuple_Check(given) || Py_SIZE(given) != 4)
        return Py_NewRef(given);
    PyObject *scale = operand(NULL, PyTuple_GetItem(given, 0));
    PyObject *zero_point = scale ? operand(NULL, PyTuple_GetItem(given, 1)) : NULL;
    PyObject *marked = zero_point ? PyTuple_Pack(4, scale, zero_point, PyTuple_GetItem(given, 2),
                                                 PyTuple_GetItem(given, 3))
                                  : NULL;
    Py_XDECREF(zero_point);
    Py_XDECREF(scale);
    return marked;
}

static PyObject *with_operands(PyObject *Py_UNUSED(module), PyObject *given)
{
    return rsp_mark_quantization(given);
}

static bool add_marks(PyObject *marks, PyObject *item)
{
    if (Py_TYPE(item) == rsp_operand_type)
        return PyDict_SetItem(marks, item, Py_None) == 0;
    if (!PyTuple_Check(item))
        return true;
    if (Py_EnterRecursiveCall(" in a step's arguments"))
        return false;
    bool is_right = true;
    for (Py_ssize_t i = 0; is_right && i < Py_SIZE(item); i++)
        is_right = add_marks(marks, PyTuple_GetItem(item, i));
    Py_LeaveRecursiveCall();
    return is_right;
}

/* A recipe's marks, in their order and once each, as the keys of a dictionary. */
static PyObject *marks_in(PyObject *Py_UNUSED(module), PyObject *recipe)
{
    PyObject *marks = PyDict_New();
    if (marks && !add_marks(marks, recipe))
        Py_CLEAR(marks);
    return marks;
}

/* Python 3.9 has no flag that forbids calling a type. */
static PyObject *refuse_to_create(PyTypeObject *Py_UNUSED(type), PyObject *Py_UNUSED(arguments),
                                  PyObject *Py_UNUSED(keywords))
{
    return PyErr_Format(PyExc_TypeError, "an Operand is made by restride._core.operand");
}

static void destroy(PyObject *self)
{
    Py_DECREF(((rsp_operand *)self)->given);
    rsp_free_instance(self);
}

int rsp_add_operand_marks(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"operand", operand, METH_O, NULL},
        {"marks_in", marks_in, METH_O, NULL},
        {"with_operands", with_operands, METH_O, NULL},
        {NULL, NULL, 0, NULL},
    };
    static PyMemberDef members[] = {
        {"given", T_OBJECT_EX, offsetof(rsp_operand, given), READONLY, NULL},
        {NULL, 0, 0, 0, NULL},
    };
    static PyType_Slot slots[] = {{Py_tp_new, refuse_to_create},
                                  {Py_tp_dealloc, destroy},
                                  {Py_tp_members, members},
                                  {0, NULL}};
    static PyType_Spec spec = {"restride._core.Operand", sizeof(rsp_operand), 0, Py_TPFLAGS_DEFAULT,
                               slots};
    if (rsp_add_type(module, &spec, &rsp_operand_type) < 0)
        return -1;
    return PyModule_AddFunctions(module, functions);
}
