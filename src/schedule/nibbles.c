#include "schedule/nibbles.h"

#include "schedule/moves/choose.h"

static void find_runs(const rsd_builder *b, rsd_footprint *runs)
{
    rsd_find_footprint(b->loops, b->count, RSD_SOURCE, 1, rsd_longest_unpacked_gap(b->traits),
                       runs);
}

/* The runs keep the source's strides within them, and lie side by side. */
rsd_arrangement rsd_unpacked_in_scratch(const rsd_builder *b)
{
    rsd_footprint runs;
    find_runs(b, &runs);
    rsd_arrangement a = rsd_in_operand(b, RSD_SOURCE, 1);
    a.site = (rsd_site){RSD_SCRATCH, 0};
    a.size = runs.length;
    for (int i = 0; i < runs.count; i++) {
        a.stride[runs.loops[i]] = a.size;
        a.size *= b->loops[runs.loops[i]].count;
    }
    for (int i = 0; i < b->count; i++)
        a.lead -= (int32_t)rsd_min(a.stride[i] * (b->loops[i].count - 1), 0);
    return a;
}

void rsd_add_unpacking(rsd_builder *b, const rsd_arrangement *out)
{
    rsd_footprint runs;
    find_runs(b, &runs);
    const rsd_arrangement source = rsd_in_operand(b, RSD_SOURCE, 1);
    rsd_move_request request = rsd_request_move(b, out, &source);
    for (int i = 0; i < b->count; i++)
        request.loops[i].count = 1;
    for (int i = 0; i < runs.count; i++)
        request.loops[runs.loops[i]].count = b->loops[runs.loops[i]].count;
    request.loops[request.count++].count = runs.length;
    (void)rsd_add_nibble_op(b, RSD_OP_UNPACK, &request,
                            (rsd_site){RSD_SCRATCH, out->site.offset - out->lead},
                            (rsd_site){RSD_SOURCE, -out->lead});
}

rsd_tile_op *rsd_add_nibble_op(rsd_builder *b, rsd_tile_op_kind kind, rsd_move_request *request,
                               rsd_site out, rsd_site in)
{
    rsd_put_in_order(request);
    rsd_tile_op *op = rsd_add_op(b, kind, out, in);
    rsd_plan_copy(b->cx, request, &op->move);
    op->move.name = kind == RSD_OP_PACK ? "pack" : "unpack";
    b->pipeline.rounds += rsd_ceil_div(rsd_loops_size(request->loops, request->count), RSD_PACE);
    return op;
}
