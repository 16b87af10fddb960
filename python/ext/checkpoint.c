/*
 * _core.checkpoint: from the tuples of _checkpoint.py to restride_checkpoint, and its report back.
 */
#include "arguments.h"
#include "watching.h"

#include <restride/checkpoint.h>

/* The options, and the memory of their lists. */
typedef struct request {
    restride_checkpoint_options options;
    const char **texts;
    int text_count;
    restride_rule *rules;
    const restride_rule **rule_pointers;
} request;

static void release_request(request *r)
{
    for (int i = 0; i < r->options.rule_count; i++)
        restride_steps_destroy((restride_steps *)r->rules[i].steps);
    PyMem_Free(r->texts);
    PyMem_Free(r->rules);
    PyMem_Free(r->rule_pointers);
}

static bool read_texts(request *r, PyObject *tuple, const char *const **texts, int *count)
{
    *texts = r->texts + r->text_count;
    for (; *count < PyTuple_Size(tuple); ++*count) {
        if (!PyArg_Parse(PyTuple_GetItem(tuple, *count), "y", &r->texts[r->text_count++]))
            return false;
    }
    return true;
}

static bool read_rule(PyObject *given, restride_rule *rule)
{
    unsigned long long ranks;
    PyObject *steps;
    *rule = (restride_rule)RESTRIDE_RULE(.glob = NULL);
    if (!PyArg_Parse(given, "(yKzO!zO&)", &rule->glob, &ranks, &rule->from, &PyTuple_Type, &steps,
                     &rule->to, rsp_read_dtype, &rule->dtype))
        return false;
    rule->ranks = ranks;
    if (PyTuple_Size(steps) == 0)
        return true;
    restride_steps *own = restride_steps_create();
    rule->steps = own;
    return rsp_read_steps(steps, own);
}

static bool read_lists(request *r, PyObject *given)
{
    PyObject *keeps, *drops, *renames, *rules;
    if (!PyArg_Parse(given, "(O!O!O!O!)", &PyTuple_Type, &keeps, &PyTuple_Type, &drops,
                     &PyTuple_Type, &renames, &PyTuple_Type, &rules))
        return false;
    const Py_ssize_t text_count = PyTuple_Size(keeps) + PyTuple_Size(drops) + PyTuple_Size(renames);
    const size_t rule_count = (size_t)PyTuple_Size(rules);
    r->texts = PyMem_Calloc((size_t)text_count + 1, sizeof *r->texts);
    r->rules = PyMem_Calloc(rule_count + 1, sizeof *r->rules);
    r->rule_pointers = PyMem_Calloc(rule_count + 1, sizeof(const restride_rule *));
    if (!r->texts || !r->rules || !r->rule_pointers) {
        PyErr_NoMemory();
        return false;
    }
    restride_checkpoint_options *o = &r->options;
    o->rules = r->rule_pointers;
    for (size_t i = 0; i < rule_count; i++) {
        r->rule_pointers[o->rule_count++] = &r->rules[i];
        if (!read_rule(PyTuple_GetItem(rules, (Py_ssize_t)i), &r->rules[i]))
            return false;
    }
    return read_texts(r, keeps, &o->keeps, &o->keep_count) &&
           read_texts(r, drops, &o->drops, &o->drop_count) &&
           read_texts(r, renames, &o->renames, &o->rename_count);
}

static bool read_request(request *r, PyObject *given)
{
    restride_checkpoint_options *o = &r->options;
    long long rows, columns, max_shard_size, alignment, group;
    Py_ssize_t memory, length;
    int overflow;
    PyObject *lists;
    if (!PyArg_Parse(given, "(O&ip(LL)pO(LLz#)(ii)pin(zLz#z))", rsp_read_dtype, &o->dtype,
                     &overflow, &o->dequantize, &rows, &columns, &o->restore, &lists,
                     &max_shard_size, &alignment, &o->c_header, &length, &o->part, &o->part_count,
                     &o->dry_run, &o->threads, &memory, &o->quantize, &group, &o->imatrix, &length,
                     &o->repack))
        return false;
    o->overflow = (restride_overflow)overflow;
    o->block[0] = rows;
    o->block[1] = columns;
    o->max_shard_size = max_shard_size;
    o->alignment = alignment;
    o->memory = (size_t)memory;
    o->group = group;
    return read_lists(r, lists);
}

static PyObject *tuple_of_array(const restride_array_report *array)
{
    if (!array)
        return Py_NewRef(Py_None);
    return Py_BuildValue("NsNN", rsp_file_text(array->name), array->type,
                         rsp_tuple_of(array->shape, array->rank), rsp_file_text(array->layout));
}

static PyObject *tensor_at(const restride_report *report, int64_t index)
{
    const restride_tensor_report *tensor = restride_report_tensor(report, index);
    return tensor ? Py_BuildValue("INNzdd", tensor->changes, tuple_of_array(tensor->before),
                                  tuple_of_array(tensor->after), tensor->spared_as, tensor->signal,
                                  tensor->noise)
                  : NULL;
}

static PyObject *file_at(const restride_report *report, int64_t index)
{
    const restride_file_report *file = restride_report_file(report, index);
    return file ? Py_BuildValue("Nz", rsp_file_text(file->name), file->reason) : NULL;
}

static PyObject *change_at(const restride_report *Py_UNUSED(report), int64_t index)
{
    const char *name = restride_change_name(1U << index);
    return name ? PyUnicode_FromString(name) : NULL;
}

/* `item_at` gives NULL without an exception past the last. */
static PyObject *list_of(const restride_report *report,
                         PyObject *(*item_at)(const restride_report *report, int64_t index))
{
    PyObject *list = PyList_New(0);
    for (int64_t i = 0; list && !PyErr_Occurred(); i++) {
        PyObject *item = item_at(report, i);
        if (!item)
            break;
        PyList_Append(list, item);
        Py_DECREF(item);
    }
    if (PyErr_Occurred())
        Py_CLEAR(list);
    return list;
}

static PyObject *tuple_of_loss(const restride_summary *summary)
{
    const restride_loss *loss = summary->loss;
    if (!loss)
        return Py_NewRef(Py_None);
    return Py_BuildValue("LLLLdOdd", (long long)loss->overflowed, (long long)loss->saturated,
                         (long long)loss->zeroed, (long long)loss->nans, loss->largest_error,
                         Py_None, loss->largest_before, loss->largest_after);
}

static PyObject *tuple_of_report(const restride_report *report)
{
    const restride_summary *s = restride_report_summary(report);
    return Py_BuildValue(
        "(LLLLd)NNNNNNN", (long long)s->written, (long long)s->reused, (long long)s->awaited,
        (long long)s->bytes, s->seconds, PyBool_FromLong(s->is_folder), tuple_of_loss(s),
        rsp_file_text(s->largest_at), rsp_file_text(s->out_of_range), list_of(report, change_at),
        list_of(report, tensor_at), list_of(report, file_at));
}

static PyObject *checkpoint(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *source, *destination;
    PyObject *options, *result = NULL;
    rsp_watching watching = {.has_no_shape = true};
    if (!PyArg_ParseTuple(arguments, "yyOOO!", &source, &destination, &options, &watching.progress,
                          &PyList_Type, &watching.notes))
        return NULL;
    request r = {.options = RESTRIDE_CHECKPOINT_OPTIONS(.watcher = &watching.watcher)};
    if (read_request(&r, options)) {
        restride_report *report = NULL;
        restride_error error;
        rsp_start_watching(&watching);
        const restride_status status =
            restride_checkpoint(source, destination, &r.options, &report, &error);
        if (rsp_end_watching(&watching, status, &error) == 0)
            result = tuple_of_report(report);
        restride_report_destroy(report);
    }
    release_request(&r);
    return result;
}

int rsp_add_checkpoint(PyObject *module)
{
    static PyMethodDef functions[] = {
        {"checkpoint", checkpoint, METH_VARARGS, NULL},
        {NULL, NULL, 0, NULL},
    };
    return PyModule_AddFunctions(module, functions);
}
