/*
 * What the files of restride._core share. The package's Python modules check arguments and word
 * the complaints; this extension reads the tuples that they build, and runs plans.
 *
 * To add functions or types, write a file with an rsp_add_* function and list it in module.c.
 */
#ifndef RSP_BINDING_H
#define RSP_BINDING_H

/* Avoid Py_RETURN_NONE: newer headers leave out a reference that Python 3.11 needs. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "versions.h"

#include <restride/restride.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Each adds its file's names to the module. Returns -1, with an exception set, on failure. */
int rsp_add_analysis(PyObject *module);
int rsp_add_cache(PyObject *module);
int rsp_add_calls(PyObject *module);
int rsp_add_checkpoint(PyObject *module);
int rsp_add_compare_files(PyObject *module);
int rsp_add_cuda(PyObject *module);
int rsp_add_dlpack(PyObject *module);
int rsp_add_files(PyObject *module);
int rsp_add_layout(PyObject *module);
int rsp_add_operand_marks(PyObject *module);
int rsp_add_plan(PyObject *module);
int rsp_add_steps(PyObject *module);
int rsp_add_template(PyObject *module);
int rsp_add_windows(PyObject *module);

/* restride.Error */
extern PyObject *rsp_error;

/* Raises the core's failure as restride.Error or MemoryError. Returns NULL. */
PyObject *rsp_raise(const restride_error *error);

/* Where the core asks for a shape, rsp_raise names shape=. This is for a call that has none. */
PyObject *rsp_raise_without_advice(const restride_error *error);

/* Calls a function of one of the package's Python modules. */
PyObject *rsp_call_package(const char *module, const char *function, PyObject *argument);

PyObject *rsp_tuple_of(const int64_t *values, int count);

/* Calls a function that writes as snprintf does, and returns all of its text. */
PyObject *rsp_text_of(size_t (*write)(const void *object, char *text, size_t capacity),
                      const void *object);

/* Makes a type, adds it to the module and keeps a reference in `*type`. */
int rsp_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type);

/* The last act of a tp_dealloc. */
void rsp_free_instance(PyObject *self);

/* A _core.Layout for a layout that lives as long as `owner`. */
PyObject *rsp_borrow_layout(const restride_layout *layout, PyObject *owner);

/* A _core.Plan that destroys `plan`, even on failure, and keeps its template alive. */
PyObject *rsp_adopt_plan(restride_plan *plan, PyObject *template);

/* The plan inside a _core.Plan; NULL, with a TypeError, for anything else. */
const restride_plan *rsp_plan_of(PyObject *object);

#endif
