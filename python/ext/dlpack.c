/* Another library's tensor as a NumPy array. The structs restate the ABI of DLPack 1.x. */
#include "arguments.h"
#include "numpy.h"

typedef struct dl_tensor {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t rank;
    uint8_t type_code;
    uint8_t type_bits;
    uint16_t type_lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL is dense row-major */
    uint64_t byte_offset;
} dl_tensor;

/* The capsule from before version 1 starts with a bare dl_tensor. */
typedef struct dl_versioned {
    uint32_t major;
    uint32_t minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/*
 * The capsule is left unconsumed: it keeps the memory alive while the caller holds it, and its own
 * destructor calls the producer's deleter.
 */
static PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const dl_tensor *tensor;
    uint64_t flags = 0;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const dl_versioned *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (versioned->major != 1)
            return PyErr_Format(rsp_error, "the DLPack version is %u, expected 1",
                                versioned->major);
        tensor = &versioned->tensor;
        flags = versioned->flags;
    } else if (PyCapsule_IsValid(capsule, "dltensor")) {
        tensor = PyCapsule_GetPointer(capsule, "dltensor");
    } else {
        return PyErr_Format(PyExc_TypeError, "__dlpack__ gave %R, expected an unused capsule",
                            capsule);
    }
    if (tensor->rank < 0 || (tensor->rank > 0 && !tensor->shape))
        return PyErr_Format(rsp_error, "the DLPack tensor of rank %d has no shape", tensor->rank);

    unsigned long long address = tensor->data ? (uintptr_t)tensor->data + tensor->byte_offset : 0;
    return Py_BuildValue(
        "K(ii)(iii)NNK", address, tensor->device_type, tensor->device_id, tensor->type_code,
        tensor->type_bits, tensor->type_lanes, rsp_tuple_of(tensor->shape, tensor->rank),
        tensor->strides ? rsp_tuple_of(tensor->strides, tensor->rank) : Py_NewRef(Py_None),
        (unsigned long long)flags);
}

/* An array of a given class over the memory that `owner` keeps alive. Strides count elements. */
static PyObject *array_at(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyTypeObject *kind;
    PyObject *owner;
    unsigned long long address;
    PyArray_Descr *dtype;
    rsp_integers shape, strides;
    int writable;
    if (!PyArg_ParseTuple(arguments, "O!OKO!O&O&p", &PyType_Type, &kind, &owner, &address,
                          &PyArrayDescr_Type, &dtype, rsp_read_integers, &shape, rsp_read_integers,
                          &strides, &writable))
        return NULL;
    npy_intp extents[RSP_MAX_RANK], byte_strides[RSP_MAX_RANK];
    for (int i = 0; i < shape.count; i++)
        extents[i] = (npy_intp)shape.values[i];
    for (int i = 0; i < strides.count; i++)
        byte_strides[i] = (npy_intp)((size_t)strides.values[i] * (size_t)PyDataType_ELSIZE(dtype));
    Py_INCREF((PyObject *)dtype);
    PyObject *array = PyArray_NewFromDescr(
        kind, dtype, shape.count, extents, strides.values ? byte_strides : NULL,
        (void *)(uintptr_t)address, writable ? NPY_ARRAY_WRITEABLE : 0, NULL);
    if (array && PyArray_SetBaseObject((PyArrayObject *)array, Py_NewRef(owner)) < 0)
        Py_CLEAR(array);
    return array;
}

int rsp_add_dlpack(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"array_at", array_at, METH_VARARGS, NULL},
        {"read_dlpack", read_dlpack, METH_O, NULL},
        {NULL, NULL, 0, NULL},
    };
    return PyModule_AddFunctions(module, functions);
}
