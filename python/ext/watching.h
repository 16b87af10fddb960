/* A restride_watcher for long work without the GIL. It lets signals in, and calls Python back. */
#ifndef RSP_WATCHING_H
#define RSP_WATCHING_H

#include "signals.h"

#include <restride/files.h>

typedef struct rsp_watching {
    PyObject *progress; /* a function of (done, total), or None */
    PyObject *notes;    /* a list to add to, or NULL */
    bool has_no_shape;  /* whether the call lacks shape=, so that an error must not name it */
    rsp_released released;
    restride_watcher watcher;
} rsp_watching;

/* Releases the GIL, and sets the last two fields. An exception in a callback cancels the work. */
void rsp_start_watching(rsp_watching *watching);

/* Takes the GIL again. Returns -1, with an exception set, if the work or a callback has failed. */
int rsp_end_watching(rsp_watching *watching, restride_status status, const restride_error *error);

/* A file's own text, in which bytes that are not UTF-8 survive as surrogates. NULL gives None. */
PyObject *rsp_file_text(const char *text);

#endif
