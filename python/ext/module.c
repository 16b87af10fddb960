/* The module restride._core: its error, its helpers and the questions about the library. */
#include "numpy.h"

PyObject *rsp_error;

static PyObject *raise_with(const restride_error *error, const char *advice)
{
    /* Only a signal's handler cancels a call, and its own exception is already set. */
    if (error->status == RESTRIDE_ERROR_CANCELLED)
        return NULL;
    PyObject *type = error->status == RESTRIDE_ERROR_MEMORY ? PyExc_MemoryError : rsp_error;
    /* The message may quote a user's text, cut in the middle of a character. "%s" mends that. */
    PyObject *message = PyUnicode_FromFormat("%s%s", error->message, advice);
    if (message)
        PyErr_SetObject(type, message);
    Py_XDECREF(message);
    return NULL;
}

PyObject *rsp_raise(const restride_error *error)
{
    const char *advice = "; give the shape with shape=, as a tuple or a dict";
    return raise_with(error, restride_asks_for_shape(error->message) ? advice : "");
}

PyObject *rsp_raise_without_advice(const restride_error *error)
{
    return raise_with(error, "");
}

PyObject *rsp_call_package(const char *module, const char *function, PyObject *argument)
{
    PyObject *imported = PyImport_ImportModule(module);
    PyObject *result = imported ? PyObject_CallMethod(imported, function, "(O)", argument) : NULL;
    Py_XDECREF(imported);
    return result;
}

PyObject *rsp_tuple_of(const int64_t *values, int count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *rsp_text_of(size_t (*write)(const void *object, char *text, size_t capacity),
                      const void *object)
{
    size_t length = write(object, NULL, 0);
    char *text = PyMem_Malloc(length + 1);
    if (!text)
        return PyErr_NoMemory();
    write(object, text, length + 1);
    PyObject *result = PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace");
    PyMem_Free(text);
    return result;
}

int rsp_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type ? PyModule_AddType(module, *type) : -1;
}

void rsp_free_instance(PyObject *self)
{
    PyObject *type = (PyObject *)Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *isa(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyUnicode_FromString(restride_isa());
}

static PyObject *isa_available(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    if (!PyArg_ParseTuple(arguments, "s:isa_available", &name))
        return NULL;
    return PyBool_FromLong(restride_isa_available(name));
}

static PyObject *default_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    return PyLong_FromLong(restride_default_threads());
}

static PyObject *stop_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    PyThreadState *state = PyEval_SaveThread();
    restride_stop_threads();
    PyEval_RestoreThread(state);
    return Py_NewRef(Py_None);
}

static PyObject *parse_dtype(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *name;
    restride_dtype dtype;
    restride_error error;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    if (restride_dtype_parse(name, &dtype, &error))
        return rsp_raise(&error);
    return Py_BuildValue("sii", restride_dtype_name(dtype), restride_dtype_bits(dtype),
                         restride_dtype_block_size(dtype));
}

static PyMethodDef functions[] = {
    {"isa", isa, METH_NOARGS,
     "isa()\n--\n\nThe instruction set in use: the best one here, capped by RESTRIDE_ISA."},
    {"isa_available", isa_available, METH_VARARGS,
     "isa_available(name, /)\n--\n\nWhether portable, avx2, avx512 or neon can be used here."},
    {"default_threads", default_threads, METH_NOARGS,
     "default_threads()\n--\n\nRESTRIDE_THREADS, or else the cores that the process may use."},
    {"stop_threads", stop_threads, METH_NOARGS,
     "stop_threads()\n--\n\nEnds the worker threads. They start again when a call needs them."},
    {"parse_dtype", parse_dtype, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

/* RSP_MISSING names the libraries for lack of which this build has no functions for files. */
static int add_file_functions(PyObject *module)
{
#ifdef RSP_MISSING
    return PyModule_AddStringConstant(module, "missing_for_files", RSP_MISSING);
#else
    if (rsp_add_checkpoint(module) < 0 || rsp_add_compare_files(module) < 0 ||
        rsp_add_files(module) < 0)
        return -1;
    return PyModule_AddStringConstant(module, "missing_for_files", "");
#endif
}

static int (*const parts[])(PyObject *module) = {
    rsp_add_analysis, rsp_add_cache,    rsp_add_calls,         rsp_add_cuda,
    rsp_add_dlpack,   rsp_add_layout,   rsp_add_operand_marks, rsp_add_plan,
    rsp_add_steps,    rsp_add_template, rsp_add_windows,       add_file_functions,
};

static int fill_module(PyObject *module)
{
#ifdef Py_GIL_DISABLED
    /* The tables and the templates have locks. All else that threads share is constant by now. */
    if (PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0)
        return -1;
#endif
    if (rsp_import_numpy() < 0)
        return -1;
    rsp_error = PyErr_NewExceptionWithDoc(
        "restride.Error", "A layout, shape, type or value that cannot be used, and why.",
        PyExc_ValueError, NULL);
    if (PyModule_AddObjectRef(module, "Error", rsp_error) < 0 ||
        PyModule_AddStringConstant(module, "version", restride_version()) < 0 ||
        PyModule_AddIntMacro(module, RESTRIDE_BYTE_SWAPPED) < 0 ||
        PyModule_AddIntMacro(module, RESTRIDE_ONE_PER_BYTE) < 0 ||
        PyModule_AddIntMacro(module, RESTRIDE_DOCUMENTED_ORDER) < 0)
        return -1;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        if (parts[i](module) < 0)
            return -1;
    }
    return 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "restride._core",
                                     .m_size = -1, .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && fill_module(module) < 0)
        Py_CLEAR(module);
    return module;
}
