/*
 * What a take adds to a box's addresses. Its indices may be known only when the plan runs, so the
 * planner works out what every possible index would do.
 *
 * When a box is pulled back through a take, it gains a loop over all the indices of the taken axis.
 * That loop moves nothing in the destination. Earlier primitives cut and factor it like any other,
 * and what is left of it at the source is a range: the indices that this box serves, and how far
 * each of them moves every operand.
 *
 * For example, channels are taken from f16 [c/16, p, c%16] with 40 channels of 10 pixels. The box
 * has the ranges
 *
 *   indices   starts at  loops (count: source stride)
 *   0 to 31   0          (16: 2) (2: 320)
 *   32 to 39  640        (8: 2)
 *
 * so the index 19 adds 3 * 2 + 1 * 320 bytes. Had a pad come before the take, a second box would
 * have the same loops, a fill, and the range of the padding.
 */
#ifndef RSD_INDEX_INDIRECTION_H
#define RSD_INDEX_INDIRECTION_H

#include "index/loops.h"

/* Its start and its strides are by operand. */
typedef struct rsd_index_range {
    const int64_t *start;
    int loop_count;
    const rsd_loop *loops;
} rsd_index_range;

typedef struct rsd_indirection {
    int operand;     /* the array of indices, whose addresses count entries */
    int64_t entries; /* of that array */
    int64_t extent;  /* of the taken axis */
    int range_count;
    rsd_index_range *ranges;
    struct rsd_indirection *next; /* of an earlier take, whose entry may depend on this index */
} rsd_indirection;

/* A take has a second operand, whose address is the index itself. */
static inline int rsd_taken_index(int operand)
{
    return operand + 1;
}

/* A negative index counts from the end. */
static inline int64_t rsd_index_from_start(int64_t index, int64_t extent)
{
    return index < 0 ? index + extent : index;
}

/* Whether a loop goes from entry to entry of any take in a list. */
static inline bool rsd_moves_index(const rsd_indirection *take, const rsd_loop *loop)
{
    for (; take; take = take->next) {
        if (loop->stride[take->operand] != 0)
            return true;
    }
    return false;
}

/* Whether it has one range of one loop, as along an axis that is not blocked. */
static inline bool rsd_is_linear(const rsd_indirection *take)
{
    return take->range_count == 1 && take->ranges->loop_count == 1;
}

/* Whether its ranges have every index of the axis. */
bool rsd_serves_every_index(const rsd_indirection *take);

/* Whether any take in a list may add an odd number to an operand's address. */
bool rsd_may_add_odd_offset(const rsd_indirection *take, int operand);

/* A range's loops are the digits of an index. False if they cannot make this one. */
static inline bool rsd_find_turns(const rsd_indirection *take, const rsd_index_range *range,
                                  int64_t index, int64_t *turns)
{
    const int column = rsd_taken_index(take->operand);
    int64_t rest = index - range->start[column];
    if (rest < 0)
        return false;
    for (int i = range->loop_count - 1; i >= 0; i--) {
        const int64_t step = range->loops[i].stride[column];
        turns[i] = step == 1 ? rest : rest / step;
        rest -= turns[i] * step;
        if (turns[i] >= range->loops[i].count)
            return false;
    }
    return rest == 0;
}

/*
 * Adds what an index from 0 does to the operands from `first` up to `end`. False if no range has
 * it. It is inline, since a gather calls it for each index.
 */
static inline bool rsd_follow_index(const rsd_indirection *take, int64_t index, int first, int end,
                                    int64_t *address)
{
    for (int r = 0; r < take->range_count; r++) {
        const rsd_index_range *range = &take->ranges[r];
        int64_t turns[RSD_MAX_LOOPS];
        if (!rsd_find_turns(take, range, index, turns))
            continue;
        for (int s = first; s < end; s++) {
            address[s] += range->start[s];
            for (int i = 0; i < range->loop_count; i++)
                address[s] += turns[i] * range->loops[i].stride[s];
        }
        return true;
    }
    return false;
}

#endif
