/*
 * A reshape is tangled if its extents do not divide one another, and steps on both sides keep its
 * axes apart. Such a job has many boxes with short runs, or is even traced. Yet the steps before
 * the reshape are a simple job, and so are those after it. So with a workspace for the array
 * between them, they run as passes, one after the other.
 *
 * For example, [127, 113] is transposed, read as [127, 113] again, and transposed. That is over a
 * hundred boxes, or two transpositions.
 *
 * A border or a roll before a transposition does the like on a small scale. If the axis that it
 * cuts ends up innermost, each box scatters a few bytes into every line. One pass then cuts, and
 * the next transposes the whole. And where pads, scales or reorderings come before a take,
 * one pass stores the array that they make, and the next only takes. A take of single bytes
 * from many rows gets that array transposed, so that each index picks a run. And where later steps,
 * such as windows, cut the indices into short loops, one pass stores what the take picks.
 */
#ifndef RSD_SCHEDULE_PASSES_H
#define RSD_SCHEDULE_PASSES_H

#include "schedule/schedule.h"

typedef struct rsd_passes {
    int count;
    const rsd_schedule *schedules;
    int64_t array_bytes; /* room for any of the arrays between them, in whole lines */
} rsd_passes;

/* With more than two passes, two arrays take turns. */
static inline int64_t rsd_workspace_of_passes(const rsd_passes *passes)
{
    return rsd_min(passes->count - 1, 2) * passes->array_bytes;
}

/* For the whole destination of a job with one source. NULL if passes would gain nothing. */
const rsd_passes *rsd_plan_passes(rsd_context *cx, const rsd_region *whole,
                                  const rsd_schedule_options *options);

#endif
