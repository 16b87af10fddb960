/*
 * A way of the first-level cache is a page. So rows that lie a multiple of a page apart all fall on
 * one of its sets, and evict each other. A kernel that finishes a line at one visit suffers least.
 */
#ifndef RSD_SCHEDULE_MOVES_CROWDING_H
#define RSD_SCHEDULE_MOVES_CROWDING_H

#include "schedule/moves/move.h"

/* How many of `rows` successive rows share a set. */
static inline int64_t rsd_rows_in_set(const rsd_machine *machine, int64_t stride, int64_t rows)
{
    const int64_t way = machine->processor.page, line = machine->processor.line;
    const int64_t past_way = rsd_abs(stride) & (way - 1);
    const int64_t drift = rsd_min(past_way, way - past_way);
    const bool wanders = drift > line && (drift & (line - 1)) != 0;
    if (rsd_abs(stride) < line || wanders)
        return 1;
    if (drift < line)
        return drift == 0 ? rows : rsd_min(rows, line / drift);
    const int64_t period = drift & -drift;
    return rows * period <= way ? 1 : rsd_ceil_div(rows * period, way);
}

/* The same for the loops in a mask that move an operand by at least `least_stride`. */
static inline int64_t rsd_rows_of_loops_in_set(const rsd_machine *machine, const rsd_loop *loops,
                                               int count, uint64_t mask, int operand,
                                               int64_t least_stride)
{
    int64_t rows = 1;
    for (int i = 0; i < count; i++) {
        if (mask >> i & 1 && rsd_abs(loops[i].stride[operand]) >= least_stride)
            rows *= rsd_rows_in_set(machine, loops[i].stride[operand], loops[i].count);
    }
    return rows;
}

/* The same for those rows that lie on a set or two. */
static inline int64_t rsd_rows_on_one_set(const rsd_machine *machine, const rsd_loop *loops,
                                          int count, uint64_t mask, int operand)
{
    return rsd_rows_of_loops_in_set(machine, loops, count, mask, operand,
                                    machine->processor.page / 2);
}

static inline bool rsd_crowds_one_set(const rsd_machine *machine, const rsd_loop *loops, int count,
                                      uint64_t mask, int operand)
{
    return rsd_rows_on_one_set(machine, loops, count, mask, operand) >=
           machine->tuning->conflicting_rows;
}

/* The like in memory: whether non-temporal lines this far apart wait for one another. */
static inline bool rsd_crowds_memory_channel(const rsd_machine *machine, int64_t stride)
{
    const int64_t run = machine->tuning->memory_channel_run;
    return run != 0 && stride % (2 * run) == 0;
}

#endif
