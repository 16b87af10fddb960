/* Divides a job in two, so that the array at one point of its chain is stored. */
#ifndef RSD_JOB_HALVES_H
#define RSD_JOB_HALVES_H

#include "job/job.h"

/* Whether it can be divided anywhere. One with takes is divided only beside one, a concat never. */
bool rsd_can_be_halved(const rsd_job *job);

/*
 * `position` counts the primitives before the split. The first job only moves the source's
 * elements, into a dense row-major array. The second reads them from there and passes all the
 * stages, so it gives the whole job's result and reports.
 */
rsd_job *rsd_job_before(rsd_context *cx, const rsd_job *job, int position);
rsd_job *rsd_job_after(rsd_context *cx, const rsd_job *job, int position);

typedef struct rsd_halves {
    const rsd_job *first, *second;
} rsd_halves;

/*
 * Those two jobs. But if all pads and scales come before the split, the first job passes the stages
 * and the second only moves, since its boxes then know nothing of the earlier primitives. The array
 * has the axis `outermost` before the others, so with 0 it is row-major.
 */
rsd_halves rsd_halve(rsd_context *cx, const rsd_job *job, int position, int outermost);

/* How many primitives come before the array in which the job reads its source. */
int rsd_source_position(const rsd_job *job);

/* The array after `position` primitives. */
rsd_shape rsd_shape_at(const rsd_job *job, int position);

#endif
