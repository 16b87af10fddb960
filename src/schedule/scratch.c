#include "schedule/scratch.h"

#include "schedule/moves/choose.h"
#include "schedule/moves/detour.h"

/* Each array has its values as f32, and one at a time also has them as they were stored. */
static int64_t decoding_bytes(const rsd_box_traits *traits, const rsd_loop *loops,
                              const int64_t *along, int count)
{
    int64_t decoded = 0, stored = 0;
    for (int s = RSD_FIRST_PARAMETER; s < traits->job->map.operand_count; s++) {
        if (!(traits->decoded_mask >> s & 1))
            continue;
        int64_t values = 1;
        for (int i = 0; i < count; i++)
            values *= loops[i].stride[s] != 0 ? along[i] : 1;
        decoded += rsd_round_up(values * (int64_t)sizeof(float), RSD_LINE);
        stored = rsd_max(stored, values * rsd_width(rsd_array_of(traits->job, s)->dtype));
    }
    return decoded + stored;
}

/* A run with a tail is never divided, so a long one might not fit in scratch with gaps. */
int64_t rsd_longest_unpacked_gap(const rsd_box_traits *traits)
{
    return traits->tail.length > 0 && traits->tail.run > 2 * RSD_LANE
               ? 0
               : traits->machine->tuning->unpacked_gap;
}

/* At least the bytes that a tile with these extents is unpacked into, and so any smaller tile. */
static int64_t unpacked_bytes(const rsd_box_traits *traits, const rsd_loop *loops,
                              const int64_t *along, int count)
{
    int order[RSD_MAX_LOOPS];
    rsd_order_loops(loops, count, RSD_SOURCE, order);
    int64_t size = 1;
    bool is_one_run = true;
    for (int i = 0; i < count; i++) {
        const int64_t stride = rsd_abs(loops[order[i]].stride[RSD_SOURCE]), turns = along[order[i]];
        if (turns == 1)
            continue;
        is_one_run &= stride <= size + rsd_longest_unpacked_gap(traits);
        size = (is_one_run ? rsd_max(size, stride) : size) * turns;
    }
    return size;
}

static int bytes_an_element(const rsd_box_traits *traits)
{
    if (traits->hoped_bytes > 0)
        return traits->in_width;
    const bool only_moves =
        !rsd_works_on_values(traits) && !traits->in_packed && traits->crossing.stride == 0;
    int bytes = traits->out_width;
    if (!only_moves)
        bytes += (int)rsd_max(traits->in_width, traits->out_width);
    for (uint32_t rest = traits->parameter_mask; rest != 0; rest &= rest - 1)
        bytes += (int)sizeof(float);
    return bytes;
}

int64_t rsd_scratch_needed(const rsd_box_traits *traits, const rsd_loop *loops,
                           const int64_t *along, int count, int64_t elements)
{
    /* Each array is rounded up to a line. */
    const int64_t rounding = traits->parameter_mask != 0 ? RSD_MAX_OPERANDS * RSD_LINE : RSD_LINE;
    const int64_t decoding =
        traits->decoded_mask != 0 ? decoding_bytes(traits, loops, along, count) : 0;
    const bool unpacks = traits->in_packed && !traits->gathered;
    const int64_t gaps = unpacks ? unpacked_bytes(traits, loops, along, count) - elements : 0;
    return elements * bytes_an_element(traits) + gaps + decoding + rounding + traits->staged_bytes;
}

/*
 * The smallest tile has two buffers of 8-byte elements, its parameters, and a buffer to decode in.
 */
_Static_assert((RSD_MAX_PADDED_OPERANDS + 4) * sizeof(float) * RSD_MAX_PADDED_RUN +
                       (size_t)RSD_MAX_OPERANDS * RSD_LINE + RSD_MAX_PADDED_RUN <=
                   RSD_SCRATCH_BYTES,
               "a run with its tail has to fit in scratch");

rsd_arrangement rsd_in_operand(const rsd_builder *b, int operand, int width)
{
    const rsd_arrangement a = {{operand, 0}, width, .stride = RSD_NEW(b->cx, int64_t, b->count)};
    for (int i = 0; i < b->count; i++)
        a.stride[i] = b->loops[i].stride[operand];
    return a;
}

static int64_t with_tail(int64_t size, const rsd_tail *tail)
{
    return tail && size == tail->run ? size + tail->length : size;
}

rsd_arrangement rsd_dense_in_scratch(const rsd_builder *b, const int *order, int width,
                                     const rsd_tail *tail)
{
    rsd_arrangement a = {
        {RSD_SCRATCH, 0}, width, RSD_NEW(b->cx, int64_t, b->count), .size = with_tail(width, tail)};
    for (int i = 0; i < b->count; i++) {
        a.stride[order[i]] = a.size;
        a.size = with_tail(a.size * b->loops[order[i]].count, tail);
    }
    return a;
}

int32_t rsd_reserve_for_parameter(rsd_builder *b, int64_t size)
{
    const int32_t offset = b->parameters_end;
    b->parameters_end += (int32_t)rsd_round_up(size, RSD_LINE);
    b->pipeline.outgrows_scratch |= !rsd_scratch_holds(b, 0, 0);
    return offset;
}

bool rsd_scratch_holds(const rsd_builder *b, int64_t size, int64_t other_size)
{
    return b->parameters_end + rsd_round_up(size, RSD_LINE) + rsd_round_up(other_size, RSD_LINE) <=
           RSD_SCRATCH_BYTES;
}

void rsd_place_after(rsd_builder *b, rsd_arrangement *next, const rsd_arrangement *previous)
{
    b->pipeline.outgrows_scratch |= !rsd_scratch_holds(b, next->size, previous->size);
    const bool front_is_taken = previous->site.operand == RSD_SCRATCH &&
                                previous->site.offset - previous->lead == b->parameters_end;
    const int32_t at_back = RSD_SCRATCH_BYTES - (int32_t)rsd_round_up(next->size, RSD_LINE);
    next->site.offset = (front_is_taken ? at_back : b->parameters_end) + next->lead;
}

rsd_tile_op *rsd_add_op(rsd_builder *b, rsd_tile_op_kind kind, rsd_site out, rsd_site in)
{
    rsd_pipeline *pipeline = &b->pipeline;
    pipeline->ops = rsd_make_room(b->cx, pipeline->ops, pipeline->count, sizeof(rsd_tile_op));
    rsd_tile_op *op = &pipeline->ops[pipeline->count++];
    op->kind = kind;
    op->is_detour = false;
    op->parameter = 0;
    op->ends[RSD_OUT] = out;
    op->ends[RSD_IN] = in;
    op->conversion = NULL;
    return op;
}

rsd_move_request rsd_request_move(const rsd_builder *b, const rsd_arrangement *out,
                                  const rsd_arrangement *in)
{
    rsd_loop *loops = RSD_NEW(b->cx, rsd_loop, b->count + 1);
    int64_t *strides = RSD_NEW(b->cx, int64_t, 2 * (b->count + 1));
    for (int i = 0; i <= b->count; i++) {
        const bool is_spare = i == b->count;
        loops[i] = (rsd_loop){is_spare ? 1 : b->loops[i].count, strides + 2 * i};
        loops[i].stride[RSD_OUT] = is_spare ? out->width : out->stride[i];
        loops[i].stride[RSD_IN] = is_spare ? in->width : in->stride[i];
    }
    return (rsd_move_request){b->traits->machine,
                              b->count,
                              loops,
                              out->width,
                              .only_copies = b->traits->is_tiny,
                              .out_is_cached = out->site.operand == RSD_SCRATCH &&
                                               in->site.operand == RSD_SOURCE};
}

/*
 * Fills the tails. A short run is filled with its tail, in whole vectors, and then overwritten,
 * unless the tail alone is a single store of 1, 2, 4 or 8 bytes.
 */
static void fill_first(rsd_builder *b, const rsd_move_request *m, rsd_site out)
{
    const bool is_one_store =
        m->tail.run >= RSD_LANE && rsd_unit_of(m->tail.length) == m->tail.length;
    const int64_t skipped = m->tail.run >= 2 * RSD_LINE || is_one_store ? m->tail.run : 0;
    rsd_move_request fill = {m->machine, 0, RSD_NEW(b->cx, rsd_loop, m->count + 1),
                             .width = m->tail_width};
    int64_t *strides = RSD_ZEROS(b->cx, int64_t, 2 * (m->count + 1));
    strides[RSD_OUT] = fill.width;
    fill.loops[fill.count++] =
        (rsd_loop){(m->tail.run + m->tail.length - skipped) / fill.width, strides};
    out.offset += (int32_t)skipped;
    for (int i = 0; i < m->count; i++) {
        if (rsd_abs(m->loops[i].stride[RSD_OUT]) < m->tail.run)
            continue;
        strides += 2;
        strides[RSD_OUT] = m->loops[i].stride[RSD_OUT];
        fill.loops[fill.count++] = (rsd_loop){m->loops[i].count, strides};
    }
    (void)rsd_add_move_op(b, &fill, out, (rsd_site){RSD_TAIL, 0});
}

rsd_tile_op *rsd_add_move_op(rsd_builder *b, rsd_move_request *request, rsd_site out, rsd_site in)
{
    rsd_move move;
    if (!rsd_plan_move(b->cx, request, &move))
        return NULL;
    int64_t bytes = rsd_loops_size(request->loops, request->count) * request->width;
    if (move.writes_tail)
        bytes += bytes / request->tail.run * request->tail.length;
    else if (request->tail.length > 0)
        fill_first(b, request, out);
    b->pipeline.rounds += rsd_ceil_div(bytes, RSD_PACE);
    rsd_tile_op *op = rsd_add_op(b, RSD_OP_MOVE, out, in);
    op->move = move;
    return op;
}

void rsd_take_detour_if_cheaper(rsd_builder *b, const rsd_move_request *direct, int64_t out_size,
                                rsd_arrangement *at)
{
    const rsd_tuning *tuning = b->traits->machine->tuning;
    const int64_t size = b->elements * at->width;
    const bool fits = rsd_scratch_holds(b, size, rsd_max(out_size, at->size));
    if (!fits && b->traits->hoped_bytes == 0)
        return;
    rsd_arrangement between = {
        {RSD_SCRATCH, 0}, at->width, RSD_NEW(b->cx, int64_t, b->count), .size = size};
    if (!rsd_find_detour(direct, fits ? tuning->detour_tenths : tuning->shrinking_tenths,
                         between.stride))
        return;
    rsd_place_after(b, &between, at);
    b->pipeline.outgrows_scratch |= !fits;
    rsd_move_request request = rsd_request_move(b, &between, at);
    rsd_add_move_op(b, &request, between.site, at->site)->is_detour = true;
    *at = between;
}
