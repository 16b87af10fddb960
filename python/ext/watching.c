#include "watching.h"

PyObject *rsp_file_text(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "surrogateescape")
                : Py_NewRef(Py_None);
}

static int report_progress(void *context, int64_t done, int64_t total)
{
    rsp_watching *w = context;
    if (w->progress == Py_None || total == 0)
        return rsp_handler_raised(&w->released);
    PyEval_RestoreThread(w->released.state);
    if (!PyErr_Occurred() && PyErr_CheckSignals() == 0)
        Py_XDECREF(PyObject_CallFunction(w->progress, "LL", (long long)done, (long long)total));
    const bool raised = PyErr_Occurred() != NULL;
    w->released.state = PyEval_SaveThread();
    return raised;
}

static void add_note(void *context, const char *text)
{
    rsp_watching *w = context;
    PyEval_RestoreThread(w->released.state);
    PyObject *note = PyErr_Occurred() ? NULL : rsp_file_text(text);
    if (note)
        PyList_Append(w->notes, note);
    Py_XDECREF(note);
    w->released.state = PyEval_SaveThread();
}

void rsp_start_watching(rsp_watching *watching)
{
    watching->watcher =
        (restride_watcher)RESTRIDE_WATCHER(.progress = report_progress,
                                           .note = watching->notes ? add_note : NULL,
                                           .context = watching);
    watching->released = rsp_release_gil();
}

int rsp_end_watching(rsp_watching *watching, restride_status status, const restride_error *error)
{
    PyEval_RestoreThread(watching->released.state);
    if (status != RESTRIDE_OK && !PyErr_Occurred()) {
        if (watching->has_no_shape)
            rsp_raise_without_advice(error);
        else
            rsp_raise(error);
    }
    return PyErr_Occurred() ? -1 : 0;
}
