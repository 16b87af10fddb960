/* Finds out what a stage did to its values: for the loss report, and to refuse an overflow. */
#ifndef RSD_RUN_AUDIT_H
#define RSD_RUN_AUDIT_H

#include "run/stretch.h"
#include "run/worker.h"

/* To be called right after the stage's routine, with the same arguments. */
void rsd_audit_stage(rsd_worker *worker, const rsd_stage *stage, const rsd_stretch *stretch,
                     const void *out, const void *in, rsd_rows *rows, rsd_chunks *between);

#endif
