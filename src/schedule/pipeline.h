/*
 * A pipeline takes one tile from the source to the destination in a few ops, each of one kernel,
 * through scratch memory that stays in the first-level cache:
 *
 *   decode parameters, unpack, expand parameters, gather, convert, detour, arrange, store
 *
 * Each is left out unless it is needed. A plain permutation is one op, from source to destination.
 */
#ifndef RSD_SCHEDULE_PIPELINE_H
#define RSD_SCHEDULE_PIPELINE_H

#include "schedule/task.h"

/* `loops` are the tile's, with the job's operands. */
rsd_pipeline rsd_plan_pipeline(rsd_context *cx, const rsd_box_traits *traits, const rsd_loop *loops,
                               int loop_count);

/* Whether making a tile takes longer than copying one, as with a conversion or a transposition. */
bool rsd_is_dear_to_make(const rsd_box_traits *traits, const rsd_loop *loops, int loop_count);

#endif
