/*
 * A pipeline in the making, and the scratch memory between its ops.
 *
 * Parameters lie at the front of the scratch, where the next tile may find them unchanged. The
 * tile's elements take the two ends of the rest in turn, so each copy is clear of the one before.
 */
#ifndef RSD_SCHEDULE_SCRATCH_H
#define RSD_SCHEDULE_SCRATCH_H

#include "schedule/task.h"

/* A tile's elements, or its values of a parameter, in memory: a stride for each of its loops. */
typedef struct rsd_arrangement {
    rsd_site site;
    int width;
    int64_t *stride;
    int64_t size; /* in scratch */
    int32_t lead; /* the bytes of that which negative strides put before the site */
} rsd_arrangement;

typedef struct rsd_builder {
    rsd_context *cx;
    const rsd_box_traits *traits;
    int count;
    const rsd_loop *loops; /* the tile's, with all the job's operands */
    int64_t elements;
    rsd_pipeline pipeline;
    int32_t parameters_end;
} rsd_builder;

/* In a packed source, the longest gap that is unpacked with the elements around it. */
int64_t rsd_longest_unpacked_gap(const rsd_box_traits *traits);

/* The scratch of a tile with these extents, apart from tails: at most, or as its traits assume. */
int64_t rsd_scratch_needed(const rsd_box_traits *traits, const rsd_loop *loops,
                           const int64_t *along, int count, int64_t elements);

/* Where the tile lies in one of the job's operands. */
rsd_arrangement rsd_in_operand(const rsd_builder *b, int operand, int width);

/*
 * Dense in this order of the loops, with room for the tail if that is given. It has no place yet.
 */
rsd_arrangement rsd_dense_in_scratch(const rsd_builder *b, const int *order, int width,
                                     const rsd_tail *tail);

/* Takes room at the front, and returns its offset. */
int32_t rsd_reserve_for_parameter(rsd_builder *b, int64_t size);

/* Whether the rest holds two arrays of these sizes. */
bool rsd_scratch_holds(const rsd_builder *b, int64_t size, int64_t other_size);

/* Gives `next` its place there, clear of `previous`. */
void rsd_place_after(rsd_builder *b, rsd_arrangement *next, const rsd_arrangement *previous);

rsd_tile_op *rsd_add_op(rsd_builder *b, rsd_tile_op_kind kind, rsd_site out, rsd_site in);

/* A move that stores through the cache and has no tail. It has room for one more loop. */
rsd_move_request rsd_request_move(const rsd_builder *b, const rsd_arrangement *out,
                                  const rsd_arrangement *in);

/* Appends the op, and one before it if the tail needs its own. NULL if rsd_plan_move finds none. */
rsd_tile_op *rsd_add_move_op(rsd_builder *b, rsd_move_request *request, rsd_site out, rsd_site in);

/*
 * If two moves through scratch cost less than the `direct` one from `*at`, this appends the first,
 * and `*at` follows the data. The second's output takes `out_size` bytes of scratch.
 */
void rsd_take_detour_if_cheaper(rsd_builder *b, const rsd_move_request *direct, int64_t out_size,
                                rsd_arrangement *at);

#endif
