#include "index/loops.h"

#include "base/exports.h"

void rsd_sort_loops(rsd_loop *loops, int count, int operand)
{
    for (int i = 1; i < count; i++) {
        rsd_loop loop = loops[i];
        int at = i;
        for (; at > 0 && rsd_abs(loops[at - 1].stride[operand]) > rsd_abs(loop.stride[operand]);
             at--)
            loops[at] = loops[at - 1];
        loops[at] = loop;
    }
}

static uint64_t sort_key(const rsd_loop *loop, int operand)
{
    return (uint64_t)rsd_abs(loop->stride[operand]) - 1;
}

RSD_FOR_GPU void rsd_order_loops(const rsd_loop *loops, int count, int operand, int *order)
{
    for (int i = 0; i < count; i++) {
        int at = i;
        for (; at > 0 && sort_key(&loops[order[at - 1]], operand) > sort_key(&loops[i], operand);
             at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
}

static bool continues(const rsd_loop *inner, const rsd_loop *outer, int operand_count)
{
    for (int s = 0; s < operand_count; s++) {
        if (outer->stride[s] != inner->stride[s] * inner->count)
            return false;
    }
    return true;
}

int rsd_fuse_loops(rsd_loop *loops, int count, int operand_count)
{
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (loops[i].count == 1)
            continue;
        if (kept > 0 && continues(&loops[kept - 1], &loops[i], operand_count))
            loops[kept - 1].count *= loops[i].count;
        else
            loops[kept++] = loops[i];
    }
    return kept;
}

void rsd_find_footprint(const rsd_loop *loops, int count, int operand, int64_t width, int64_t gap,
                        rsd_footprint *footprint)
{
    int order[RSD_MAX_LOOPS];
    rsd_order_loops(loops, count, operand, order);
    footprint->start = 0;
    footprint->length = width;
    footprint->count = 0;
    for (int i = 0; i < count; i++) {
        const rsd_loop *loop = &loops[order[i]];
        int64_t reach = loop->stride[operand] * (loop->count - 1);
        footprint->start += rsd_min(reach, 0);
        if (reach == 0)
            continue;
        if (footprint->count == 0 && rsd_abs(loop->stride[operand]) <= footprint->length + gap)
            footprint->length += rsd_abs(reach);
        else
            footprint->loops[footprint->count++] = order[i];
    }
}

int64_t rsd_footprint_loops(const rsd_footprint *footprint, const rsd_loop *loops, int operand,
                            rsd_loop *between, int64_t *strides)
{
    for (int i = 0; i < footprint->count; i++) {
        const rsd_loop *loop = &loops[footprint->loops[i]];
        strides[i] = rsd_abs(loop->stride[operand]);
        between[i] = (rsd_loop){loop->count, &strides[i]};
    }
    return rsd_loops_size(between, footprint->count);
}

void rsd_lengthen_inner_loop(rsd_loop *loops, int count, int64_t enough)
{
    for (int i = 1; i < count; i++) {
        const rsd_loop longer = loops[i];
        if (loops[0].count >= enough)
            return;
        if (longer.count <= loops[0].count)
            continue;
        memmove(&loops[1], &loops[0], (size_t)i * sizeof *loops);
        loops[0] = longer;
    }
}
