#include "schedule/pairs.h"

#include "schedule/moves/choose.h"

#include <assert.h>

/* A pair of zeros is a zero byte, so such a fill needs no packing either. */
static bool is_zero(const rsd_job *job, int number)
{
    const rsd_fill *fill = &job->fills[number];
    return number != 0 && fill->bytes && fill->count == 1 && fill->bytes[0] == 0;
}

/* Whether it copies codes to a packed destination, in rows of whole bytes. */
static bool writes_pairs(const rsd_box *box)
{
    const rsd_job *job = rsd_job_of(box->map);
    if (!job->destination->element.packed || rsd_box_converts(box) || box->loop_count == 0 ||
        box->loops->stride[RSD_DESTINATION] != 1)
        return false;
    if (box->fill == 0 ? !job->source->element.packed : !is_zero(job, box->fill))
        return false;
    int64_t all = box->loops->count | box->start[RSD_DESTINATION] | box->tail.length;
    for (int i = 1; i < box->loop_count; i++)
        all |= box->loops[i].stride[RSD_DESTINATION];
    return all % 2 == 0 && (box->tail.length == 0 || is_zero(job, box->tail.fill));
}

/* Whether its addresses in the source are all even, but for the steps of the loop `along`. */
static bool reads_pairs(const rsd_box *box, int along)
{
    int64_t all = box->loops[along].count | box->start[RSD_SOURCE];
    for (int i = 0; i < box->loop_count; i++)
        all |= i == along ? 0 : box->loops[i].stride[RSD_SOURCE];
    return all % 2 == 0 && (box->fill != 0 || box->loops[along].stride[RSD_SOURCE] == 1) &&
           !rsd_moves_index(box->indirection, &box->loops[along]) &&
           !rsd_may_add_odd_offset(box->indirection, RSD_SOURCE);
}

bool rsd_keeps_pairs(const rsd_box *box)
{
    return writes_pairs(box) && reads_pairs(box, 0);
}

/* The loop along the source's pairs, if the box transposes whole squares of 2 x 2; or else 0. */
static int find_transposed_loop(const rsd_box *box)
{
    if (box->fill != 0 || box->indirection || box->tail.length > 0 || !writes_pairs(box))
        return 0;
    for (int i = 1; i < box->loop_count; i++) {
        /* A crossing is fast only along rows of a lane or more. */
        if (reads_pairs(box, i) && rsd_max(box->loops->count, box->loops[i].count) >= 2 * RSD_LANE)
            return i;
    }
    return 0;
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

/* A loop that takes two turns of the given one at a time, in bytes, has the same strides. */
static rsd_loop by_twos(rsd_loop loop)
{
    return (rsd_loop){loop.count / 2, loop.stride};
}

/*
 * A square is one byte in each of two rows. The loop `transposed` becomes one over those two rows,
 * and one from square to square. `unhalved` has the box's loops as they were, in 4-bit elements.
 * No loops are fused, since the crossing has to find its rows again.
 */
static void add_crossed_loop(rsd_context *cx, rsd_task *task, const rsd_loop *unhalved,
                             int transposed)
{
    rsd_box *box = &task->box;
    const rsd_loop squares = by_twos(unhalved[transposed]);
    const rsd_loop rows = {
        2, RSD_COPY(cx, int64_t, box->loops[transposed].stride, box->map->operand_count)};
    rows.stride[RSD_SOURCE] = unhalved[0].stride[RSD_SOURCE] / 2;
    /* The squares are crossed before the bytes are transposed or after, where the rows are longer.
     */
    const bool has_long_source_rows = squares.count >= rsd_min(box->loops->count, RSD_LINE);
    task->traits.crossing = (rsd_crossing){rows.stride[RSD_DESTINATION],
                                           has_long_source_rows ? RSD_SOURCE : RSD_DESTINATION};

    rsd_loop *loops = RSD_NEW(cx, rsd_loop, box->loop_count + 1);
    int count = 0;
    for (int i = 0; i < box->loop_count; i++) {
        if (i == transposed)
            loops[count++] = rows;
        const rsd_loop loop = i == transposed ? squares : box->loops[i];
        if (loop.count > 1)
            loops[count++] = loop;
    }
    box->loops = loops;
    box->loop_count = count;
}

void rsd_move_pairs_as_bytes(rsd_context *cx, rsd_task *task)
{
    rsd_box *box = &task->box;
    const int transposed = find_transposed_loop(box);
    if (transposed == 0 && !rsd_keeps_pairs(box))
        return;
    const int operand_count = box->map->operand_count;
    const rsd_loop *unhalved = box->loops;
    box->start = halved(cx, box->start, operand_count);
    box->loops = halved_loops(cx, box->loops, box->loop_count, operand_count);
    box->loops[0] = by_twos(unhalved[0]);
    box->indirection = halved_takes(cx, box->indirection, operand_count);
    box->tail.run /= 2;
    box->tail.length /= 2;
    task->traits.tail = box->tail;
    task->traits.in_packed = task->traits.out_packed = false;
    if (transposed != 0)
        add_crossed_loop(cx, task, unhalved, transposed);
    else
        box->loop_count = rsd_fuse_loops(box->loops, box->loop_count, operand_count);
}

void rsd_add_crossing(rsd_builder *b, const rsd_arrangement *out, const rsd_arrangement *in)
{
    rsd_move_request request = rsd_request_move(b, out, in);
    int rows = 0;
    while (!rsd_is_crossed(&b->traits->crossing, &b->loops[rows])) {
        rows++;
        assert(rows < request.count);
    }
    /* The kernel takes both rows in one turn. */
    const int64_t *partners = request.loops[rows].stride;
    request.loops[rows].count = 1;
    rsd_put_in_order(&request);
    rsd_move *move = &rsd_add_op(b, RSD_OP_MOVE, out->site, in->site)->move;
    rsd_plan_copy(b->cx, &request, move);
    move->name = "cross";
    move->kernel = b->traits->machine->kernels->cross;
    move->args.in_partner = partners[RSD_IN];
    move->args.out_partner = partners[RSD_OUT];
    b->pipeline.rounds += rsd_ceil_div(b->elements, RSD_PACE);
}
