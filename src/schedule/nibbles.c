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
    rsd_sort_loops(request->loops, request->count, RSD_OUT);
    request->count = rsd_fuse_loops(request->loops, request->count, 2);
    rsd_tile_op *op = rsd_add_op(b, kind, out, in);
    rsd_plan_copy(b->cx, request, &op->move);
    op->move.name = kind == RSD_OP_PACK ? "pack" : "unpack";
    b->pipeline.rounds += rsd_ceil_div(rsd_loops_size(request->loops, request->count), RSD_PACE);
    return op;
}

/* A pair of zeros is a zero byte, so such a fill needs no packing either. */
static bool fills_with_zeros(const rsd_box *box)
{
    const rsd_fill *fill = &rsd_job_of(box->map)->fills[box->fill];
    return box->fill != 0 && fill->bytes && fill->count == 1 && fill->bytes[0] == 0;
}

static bool moves_pairs(const rsd_task *task)
{
    const rsd_box *box = &task->box;
    const rsd_box_traits *traits = &task->traits;
    if (!traits->out_packed || traits->fused.count > 0 || box->tail.length > 0 ||
        box->loop_count == 0 || box->loops->stride[RSD_DESTINATION] != 1)
        return false;
    if (!fills_with_zeros(box) && !(traits->in_packed && box->loops->stride[RSD_SOURCE] == 1))
        return false;
    int64_t all = box->loops->count | box->start[RSD_SOURCE] | box->start[RSD_DESTINATION];
    for (int i = 1; i < box->loop_count; i++)
        all |= box->loops[i].stride[RSD_SOURCE] | box->loops[i].stride[RSD_DESTINATION];
    return all % 2 == 0 && !rsd_moves_index(box->indirection, box->loops) &&
           !rsd_may_add_odd_offset(box->indirection, RSD_SOURCE);
}

static int64_t *halved(rsd_context *cx, const int64_t *addresses, int operand_count)
{
    int64_t *result = RSD_COPY(cx, int64_t, addresses, operand_count);
    result[RSD_SOURCE] /= 2;
    result[RSD_DESTINATION] /= 2;
    return result;
}

static rsd_loop *halved_loops(rsd_context *cx, const rsd_loop *loops, int count, int operand_count)
{
    rsd_loop *result = RSD_COPY(cx, rsd_loop, loops, count);
    for (int i = 0; i < count; i++)
        result[i].stride = halved(cx, loops[i].stride, operand_count);
    return result;
}

static rsd_indirection *halved_takes(rsd_context *cx, const rsd_indirection *take,
                                     int operand_count)
{
    if (!take)
        return NULL;
    rsd_indirection *result = RSD_COPY(cx, rsd_indirection, take, 1);
    result->ranges = RSD_COPY(cx, rsd_index_range, take->ranges, take->range_count);
    for (rsd_index_range *r = result->ranges; r < result->ranges + take->range_count; r++) {
        r->start = halved(cx, r->start, operand_count);
        r->loops = halved_loops(cx, r->loops, r->loop_count, operand_count);
    }
    result->next = halved_takes(cx, take->next, operand_count);
    return result;
}

void rsd_move_pairs_as_bytes(rsd_context *cx, rsd_task *task)
{
    if (!moves_pairs(task))
        return;
    rsd_box *box = &task->box;
    const int operand_count = box->map->operand_count;
    box->start = halved(cx, box->start, operand_count);
    const rsd_loop pairs = {box->loops->count / 2, box->loops->stride};
    box->loops = halved_loops(cx, box->loops, box->loop_count, operand_count);
    box->loops[0] = pairs;
    box->indirection = halved_takes(cx, box->indirection, operand_count);
    box->loop_count = rsd_fuse_loops(box->loops, box->loop_count, operand_count);
    task->traits.in_packed = task->traits.out_packed = false;
}
