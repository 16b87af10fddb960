#include "index/indirection.h"

#include "base/exports.h"

RSD_FOR_GPU bool rsd_serves_every_index(const rsd_indirection *take)
{
    int64_t served = 0;
    for (int r = 0; r < take->range_count; r++)
        served += rsd_loops_size(take->ranges[r].loops, take->ranges[r].loop_count);
    return served == take->extent;
}

bool rsd_may_add_odd_offset(const rsd_indirection *take, int operand)
{
    int64_t offsets = 0;
    for (; take; take = take->next) {
        for (const rsd_index_range *r = take->ranges; r < take->ranges + take->range_count; r++) {
            offsets |= r->start[operand];
            for (int i = 0; i < r->loop_count; i++)
                offsets |= r->loops[i].stride[operand];
        }
    }
    return offsets % 2 != 0;
}
