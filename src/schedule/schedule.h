/*
 * A schedule says how a CPU runs boxes. It is a pure function of the boxes and a description of the
 * machine, and all the numbers that it was tuned with stand in machine/tuning.h.
 *
 * Each box is divided twice. A tile fits the first-level cache, and is the unit of work. A
 * macrotile is a group of tiles that fits the second, and the next one is prefetched while the
 * present one is worked on. For each box, in this order:
 *
 *   traits.c    finds its widths, and fuses its stages into as few kernels as there can be
 *   tiling.c    sizes its tiles and macrotiles, with stores.c deciding on non-temporal stores
 *   pipeline.c  plans the ops of a tile, and of each smaller one at an edge
 *   prefetch.c  lists a macrotile's lines
 *
 * Boxes that interleave run together (bundles.h), and some are planned more than once (phases.h).
 *
 * For example, a 1000 x 1000 f32 matrix is transposed by one box, of the loops (1000: in 4000, out
 * 4) and (1000: in 4, out 4000). A tile of 16 KiB is 64 x 64, so it reads 64 runs of 256 bytes and
 * writes as many. The tiles at the edges have 40 where the others have 64, which makes four shapes
 * and four pipelines, each of a single transposition.
 */
#ifndef RSD_SCHEDULE_SCHEDULE_H
#define RSD_SCHEDULE_SCHEDULE_H

#include "schedule/task.h"

#include <restride/plan.h>

/* A window of one destination, and its boxes. */
typedef struct rsd_region {
    rsd_output output;
    rsd_window window;
    bool is_traced; /* there would be too many boxes, so each element is followed by itself */
    rsd_boxes boxes;
} rsd_region;

typedef struct rsd_schedule_options {
    const rsd_machine *machine; /* it has to outlive the schedule */
    restride_stores stores;
    bool runs_once;  /* then a tiny box is not worth the search for a kernel */
    bool is_shifted; /* runs add offsets to the boxes' addresses */
} rsd_schedule_options;

/* For a traced region: a task for one element, by the job's number and then by the fill. */
typedef struct rsd_element_tasks {
    rsd_task **by_job;
} rsd_element_tasks;

typedef struct rsd_schedule {
    const rsd_machine *machine;
    int region_count;
    const rsd_region *regions;
    int64_t bytes; /* read and written */
    bool converts, nontemporal;
    bool writes_all; /* of its destinations, with no gaps, so no other run shares their bytes */

    int task_count; /* one for each box of every region, or more with several phases */
    rsd_task *tasks;
    const rsd_element_tasks *traced; /* by region; NULL if none is traced */
    const rsd_move *only_call;       /* if all the work is one call of a kernel */
} rsd_schedule;

/* The schedule keeps the regions. */
void rsd_make_schedule(rsd_context *cx, const rsd_region *regions, int region_count,
                       const rsd_schedule_options *options, rsd_schedule *schedule);

#endif
