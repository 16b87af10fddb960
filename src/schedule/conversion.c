#include "schedule/conversion.h"

#include "schedule/nibbles.h"
#include "schedule/stores.h"

enum {
    F32_WIDTH = sizeof(float)
};

static int operand_count(const rsd_builder *b)
{
    return b->traits->job->map.operand_count;
}

/* Only the values that the tile needs, once each, in the order that they have in their array. */
static rsd_arrangement distinct_values(const rsd_builder *b, int operand, int width)
{
    int order[RSD_MAX_LOOPS];
    rsd_order_loops(b->loops, b->count, operand, order);
    rsd_arrangement a = {{RSD_SCRATCH, 0}, width, RSD_NEW(b->cx, int64_t, b->count), .size = width};
    for (int i = 0; i < b->count; i++) {
        const rsd_loop *loop = &b->loops[order[i]];
        const bool moves = loop->stride[operand] != 0;
        a.stride[order[i]] = moves ? a.size : 0;
        a.size *= moves ? loop->count : 1;
    }
    return a;
}

void rsd_locate_parameters(rsd_builder *b, rsd_conversion_plan *plan)
{
    *plan = (rsd_conversion_plan){.parameters = RSD_NEW(b->cx, rsd_arrangement, operand_count(b))};
    for (int s = RSD_FIRST_PARAMETER; s < operand_count(b); s++) {
        rsd_arrangement *own = &plan->parameters[s];
        if (!(b->traits->decoded_mask >> s & 1)) {
            *own = rsd_in_operand(b, s, F32_WIDTH);
            continue;
        }
        *own = distinct_values(b, s, F32_WIDTH);
        own->site.offset = rsd_reserve_for_parameter(b, own->size);
    }
}

/* How many of the first `most` loops in `order` make one run, and how many elements that has. */
static int run_loops(const rsd_builder *b, const int *order, int most, const int64_t *stride,
                     int64_t step, int64_t *length)
{
    int count = 0;
    *length = 1;
    while (count < most && stride[order[count]] == step * *length)
        *length *= b->loops[order[count++]].count;
    return count;
}

/* Shortens the run to what these strides allow, unless that leaves too little. */
static bool suits(const rsd_builder *b, rsd_conversion_plan *plan, const int64_t *stride,
                  int64_t step)
{
    int64_t length;
    const int count = run_loops(b, plan->order, b->count, stride, step, &length);
    if (length < rsd_min(RSD_BATCH, b->elements))
        return false;
    plan->run_loops = (int)rsd_min(plan->run_loops, count);
    return true;
}

/*
 * The same for a parameter. A run's last batch steps back, so one of 70 elements costs as much as
 * 128. Where the run could be much longer, expanding the parameter is cheaper than that.
 */
static bool suits_parameter(const rsd_builder *b, rsd_conversion_plan *plan, const int64_t *stride,
                            int64_t step)
{
    int64_t length, longest = 1;
    (void)run_loops(b, plan->order, plan->run_loops, stride, step, &length);
    for (int i = 0; i < plan->run_loops; i++)
        longest *= b->loops[plan->order[i]].count;
    const bool is_wasteful = plan->shuns_waste && longest > length &&
                             rsd_round_up(length, RSD_BATCH) * 100 >
                                 length * b->traits->machine->tuning->wasteful_percent;
    return !is_wasteful && suits(b, plan, stride, step);
}

static bool has_floats_or_tables(const rsd_fused_stages *fused)
{
    for (int i = 0; i < fused->count; i++) {
        const rsd_stage *stage = fused->stages[i];
        if (rsd_is_float(stage->from) || rsd_is_float(stage->to) || stage->table)
            return true;
    }
    return false;
}

/*
 * From 8 bits, a look into a table costs less than two kernels, or than three for wider entries.
 * But kernels that only cast integers are faster than any table of more than 16 bytes.
 */
static bool may_tabulate(const rsd_builder *b)
{
    const rsd_box_traits *traits = b->traits;
    return traits->in_width == 1 && traits->out_width <= 2 &&
           traits->fused.count > traits->out_width && b->elements >= 4 * RSD_TABLE_ENTRIES &&
           !rsd_is_audited(&traits->fused) &&
           (rsd_tabulates_nibbles(traits) || has_floats_or_tables(&traits->fused));
}

static int64_t fewest_tabulated(const rsd_builder *b)
{
    /* A table of 4-bit codes to bytes takes one batch to make. */
    const int64_t share = rsd_tabulates_nibbles(b->traits) ? RSD_TABLE_ENTRIES / RSD_BATCH : 1;
    const int64_t fewest = b->traits->machine->tuning->tabulated_elements / share;
    return b->traits->parameter_mask != 0 ? rsd_max(fewest, RSD_BATCH) : RSD_BATCH;
}

/* The shortest run with one value of each parameter that a table serves fast; 0 if none can. */
static int64_t run_for_table(const rsd_builder *b)
{
    for (int i = 0; i < b->traits->fused.count; i++) {
        if (b->traits->fused.stages[i]->table)
            return RSD_BATCH;
    }
    /* A computed table has to repay the moves into planes and back, as well as its making. */
    return may_tabulate(b) ? 8 * fewest_tabulated(b) : 0;
}

/* Plans runs in this order, and returns the bytes that are then moved for each element. */
static int weigh(const rsd_builder *b, const int *order, const rsd_arrangement *in,
                 const rsd_arrangement *out, rsd_conversion_plan *plan)
{
    plan->order = order;
    plan->run_loops = b->count;
    plan->reorders = !suits(b, plan, in->stride, in->width);
    plan->arranges = b->traits->tail.length > 0 || !suits(b, plan, out->stride, out->width);
    int cost = (plan->reorders ? in->width : 0) + (plan->arranges ? out->width : 0);
    for (int s = RSD_FIRST_PARAMETER; s < operand_count(b); s++) {
        const int64_t *stride = plan->parameters[s].stride;
        if (!(b->traits->parameter_mask >> s & 1) || suits_parameter(b, plan, stride, 0))
            continue;
        plan->varying |= 1U << s;
        if (suits_parameter(b, plan, stride, F32_WIDTH))
            continue;
        plan->expanded |= 1U << s;
        cost += b->traits->machine->tuning->expansion_cost;
    }
    return cost;
}

static bool moves_parameter(const rsd_builder *b, const rsd_loop *loop)
{
    for (int s = RSD_FIRST_PARAMETER; s < operand_count(b); s++) {
        if (b->traits->parameter_mask >> s & 1 && loop->stride[s] != 0)
            return true;
    }
    return false;
}

/*
 * The loops along which no parameter moves come first. NULL if they have fewer than `least` turns.
 */
static const int *order_by_planes(const rsd_builder *b, const int *by_source, int64_t least)
{
    int *order = RSD_NEW(b->cx, int, b->count), count = 0;
    int64_t plane = 1;
    for (int i = 0; i < b->count; i++) {
        if (moves_parameter(b, &b->loops[by_source[i]]))
            continue;
        order[count++] = by_source[i];
        plane *= b->loops[by_source[i]].count;
    }
    for (int i = 0; i < b->count; i++) {
        if (moves_parameter(b, &b->loops[by_source[i]]))
            order[count++] = by_source[i];
    }
    return plane >= least ? order : NULL;
}

void rsd_plan_conversion(rsd_builder *b, const int *by_source, const int *by_destination,
                         const rsd_arrangement *in, const rsd_arrangement *out,
                         rsd_conversion_plan *plan)
{
    const rsd_conversion_plan start = *plan;
    rsd_conversion_plan before_move = start, after_move = start;
    const bool moves_first =
        weigh(b, by_destination, in, out, &after_move) < weigh(b, by_source, in, out, &before_move);

    /* Expanding only to lengthen the runs is optional, so it must not count against an order. */
    plan->shuns_waste = b->traits->parameter_mask != 0 &&
                        rsd_operand_of_table_rows(&b->traits->fused) == 0 &&
                        !rsd_only_widens(b->traits);
    if (plan->shuns_waste)
        (void)weigh(b, moves_first ? by_destination : by_source, in, out, plan);
    else
        *plan = moves_first ? after_move : before_move;

    /* A table is so much faster with one row at a time that it repays a move before and after. */
    const int64_t least = plan->varying != 0 ? run_for_table(b) : 0;
    const int *by_planes = least > 0 ? order_by_planes(b, by_source, least) : NULL;
    if (by_planes) {
        *plan = start;
        (void)weigh(b, by_planes, in, out, plan);
    }
    for (uint32_t rest = plan->expanded; rest != 0; rest &= rest - 1)
        (void)rsd_reserve_for_parameter(b, b->elements * F32_WIDTH);
}

/* Its runs keep one value of each parameter. */
bool rsd_plan_shortcut(const rsd_builder *b, const int *by_source, const rsd_arrangement *source,
                       const rsd_arrangement *out, rsd_conversion_plan *plan)
{
    const rsd_shortcut *shortcut = b->traits->shortcut;
    if (!shortcut)
        return false;
    int64_t length, out_length;
    int count = run_loops(b, by_source, b->count, source->stride, source->width, &length);
    for (int s = RSD_FIRST_PARAMETER; s < operand_count(b); s++) {
        if (b->traits->parameter_mask >> s & 1)
            count = run_loops(b, by_source, count, plan->parameters[s].stride, 0, &length);
    }
    /* A tile that is not sized for scratch cannot be arranged from there. */
    if (!b->traits->uses_scratch)
        count = run_loops(b, by_source, count, out->stride, out->width, &length);
    if (length < shortcut->shortest || (shortcut->packed && length % 2 != 0))
        return false;
    plan->order = by_source;
    plan->run_loops = count;
    plan->shortcut = shortcut;
    plan->arranges = b->traits->tail.length > 0 || run_loops(b, by_source, b->count, out->stride,
                                                             out->width, &out_length) < count;
    return true;
}

bool rsd_convert_past_cache(const rsd_builder *b, const rsd_arrangement *destination,
                            rsd_conversion_plan *plan)
{
    int64_t length;
    const int count = run_loops(b, plan->order, plan->run_loops, destination->stride,
                                destination->width, &length);
    const int64_t shortest = plan->shortcut ? plan->shortcut->shortest : RSD_BATCH;
    if (plan->arranges || length < shortest || !rsd_stage_can_bypass(b->traits, length))
        return false;
    plan->run_loops = count;
    plan->nontemporal = true;
    return true;
}

/* Marks an op as one that makes a parameter ready. Most tiles skip it if that stays the same. */
static void mark_for_parameter(rsd_builder *b, rsd_tile_op *op, int operand, int64_t rounds_before)
{
    op->parameter = operand;
    if (!(b->traits->varies_by_tile >> operand & 1))
        b->pipeline.rounds = rounds_before;
}

/* Brings the tile's values together in scratch, still in their own type. */
static void collect_stored(rsd_builder *b, int operand, const rsd_arrangement *in_array,
                           rsd_arrangement *stored)
{
    rsd_place_after(b, stored, in_array);
    rsd_move_request request = rsd_request_move(b, stored, in_array);
    for (int i = 0; i < b->count; i++)
        request.loops[i].count = in_array->stride[i] != 0 ? request.loops[i].count : 1;

    const int64_t rounds = b->pipeline.rounds;
    rsd_tile_op *op =
        rsd_dtypes[rsd_array_of(b->traits->job, operand)->dtype].bits == 4
            ? rsd_add_nibble_op(b, RSD_OP_UNPACK, &request, stored->site, in_array->site)
            : rsd_add_move_op(b, &request, stored->site, in_array->site);
    mark_for_parameter(b, op, operand, rounds);
}

/* Casts the tile's values as one run, straight from their array if they make one there. */
static void decode(rsd_builder *b, int operand, const rsd_arrangement *decoded)
{
    const restride_dtype dtype = rsd_array_of(b->traits->job, operand)->dtype;
    const rsd_arrangement in_array = rsd_in_operand(b, operand, rsd_width(dtype));
    rsd_arrangement stored = distinct_values(b, operand, in_array.width);
    const size_t stride_bytes = (size_t)b->count * sizeof *stored.stride;
    if (rsd_dtypes[dtype].bits != 4 && memcmp(stored.stride, in_array.stride, stride_bytes) == 0)
        stored = in_array;
    else
        collect_stored(b, operand, &in_array, &stored);
    rsd_tile_op *op = rsd_add_op(b, RSD_OP_DECODE, decoded->site, stored.site);
    op->parameter = operand;
    op->move = (rsd_move){.name = "decode", .n = {decoded->size / F32_WIDTH}};
}

void rsd_add_decoding(rsd_builder *b, const rsd_conversion_plan *plan)
{
    for (int s = RSD_FIRST_PARAMETER; s < operand_count(b); s++) {
        if (b->traits->decoded_mask >> s & 1)
            decode(b, s, &plan->parameters[s]);
    }
}

/* Gives each element its own value of these parameters, in the room that was reserved last. */
static void expand_parameters(rsd_builder *b, rsd_conversion_plan *plan)
{
    const int32_t size = (int32_t)rsd_round_up(b->elements * F32_WIDTH, RSD_LINE);
    int32_t offset = b->parameters_end;
    for (uint32_t rest = plan->expanded; rest != 0; rest &= rest - 1)
        offset -= size;
    for (int s = RSD_FIRST_PARAMETER; s < operand_count(b); s++) {
        if (!(plan->expanded >> s & 1))
            continue;
        rsd_arrangement expanded = rsd_dense_in_scratch(b, plan->order, F32_WIDTH, NULL);
        expanded.site.offset = offset;
        offset += size;
        const int64_t rounds = b->pipeline.rounds;
        rsd_move_request request = rsd_request_move(b, &expanded, &plan->parameters[s]);
        mark_for_parameter(b, rsd_add_move_op(b, &request, expanded.site, plan->parameters[s].site),
                           s, rounds);
        plan->parameters[s] = expanded;
    }
}

/* Decides how much passes the stages together: a chunk of a long run, or several short runs. */
static void choose_chunks(rsd_builder *b, rsd_conversion *conversion, rsd_move *move)
{
    int64_t *n = move->n;
    if (conversion->shortcut || conversion->tabulates) {
        const bool has_table_a_row =
            conversion->tabulates && move->loop_count > 0 && moves_parameter(b, move->loops);
        conversion->chunk = b->elements;
        n[1] = has_table_a_row ? 1 : b->elements;
        b->pipeline.rounds += conversion->tabulates
                                  ? b->elements / RSD_BATCH
                                  : rsd_ceil_div(b->elements * b->traits->out_width, RSD_PACE);
        return;
    }
    int calls = 0, widest = 1;
    const bool audited = rsd_is_audited(&b->traits->fused);
    for (int i = 0; i < b->traits->fused.count; i++) {
        const rsd_stage *stage = b->traits->fused.stages[i];
        calls += stage->routine.count;
        widest = (int)rsd_max(widest, stage->routine.widest);
        if (stage->audit)
            widest = (int)rsd_max(widest, F32_WIDTH);
    }
    conversion->chunk = calls == 1 && !audited ? b->elements : RSD_CHUNK_BYTES / widest;
    n[1] = n[0] < RSD_BATCH ? 1 : rsd_max(conversion->chunk / n[0], 1);
    b->pipeline.rounds += b->elements / RSD_BATCH * calls;
}

/* A table serves on from run to run, along the `outer` loops that move no parameter. */
static bool tabulates(const rsd_builder *b, const rsd_conversion_plan *plan, int64_t run,
                      const rsd_loop *outer, int count)
{
    if (plan->shortcut || !may_tabulate(b) || plan->varying != 0 || run < RSD_BATCH)
        return false;
    int64_t served = run;
    for (int i = 0; i < count; i++)
        served *= moves_parameter(b, &outer[i]) ? 1 : outer[i].count;
    return served >= fewest_tabulated(b);
}

static void lead_with_loops_keeping_parameters(const rsd_builder *b, rsd_loop *loops, int count)
{
    for (int i = 0, kept = 0; i < count; i++) {
        const rsd_loop loop = loops[i];
        if (moves_parameter(b, &loop))
            continue;
        memmove(loops + kept + 1, loops + kept, (size_t)(i - kept) * sizeof loop);
        loops[kept++] = loop;
    }
}

static void add_convert_op(rsd_builder *b, const rsd_conversion_plan *plan)
{
    const int operands = operand_count(b);
    const rsd_arrangement *arrays = plan->parameters;
    rsd_site *sites = RSD_NEW(b->cx, rsd_site, operands);
    rsd_loop *loops = RSD_NEW(b->cx, rsd_loop, b->count);
    for (int s = 0; s < operands; s++)
        sites[s] = arrays[s].site;
    for (int i = 0; i < b->count; i++) {
        loops[i] = (rsd_loop){b->loops[plan->order[i]].count, RSD_NEW(b->cx, int64_t, operands)};
        for (int s = 0; s < operands; s++)
            loops[i].stride[s] = arrays[s].stride[plan->order[i]];
    }
    const int64_t run = rsd_loops_size(loops, plan->run_loops);
    rsd_conversion *conversion = RSD_NEW(b->cx, rsd_conversion, 1);
    *conversion = (rsd_conversion){.shortcut = plan->shortcut,
                                   .nontemporal = plan->nontemporal,
                                   .sites = sites,
                                   .varying = plan->varying,
                                   .run_loop_count = plan->run_loops,
                                   .run_loops = loops};
    rsd_loop *outer = loops + plan->run_loops;
    const int outer_count = rsd_fuse_loops(outer, b->count - plan->run_loops, operands);

    /* A call takes the runs of one loop, and a few short ones would not repay it. */
    if (run < b->traits->machine->tuning->fair_run && !plan->nontemporal)
        rsd_lengthen_inner_loop(outer, outer_count, b->traits->machine->tuning->short_loop);
    conversion->tabulates = tabulates(b, plan, run, outer, outer_count);
    if (conversion->tabulates)
        lead_with_loops_keeping_parameters(b, outer, outer_count);
    rsd_tile_op *op = rsd_add_op(b, RSD_OP_CONVERT, sites[RSD_OUT], sites[RSD_IN]);
    op->conversion = conversion;
    op->move = (rsd_move){.name = "convert", .n = {run}, .loop_count = outer_count, .loops = outer};
    choose_chunks(b, conversion, &op->move);
}

void rsd_add_conversion(rsd_builder *b, rsd_conversion_plan *plan, const rsd_arrangement *out,
                        rsd_arrangement *at)
{
    expand_parameters(b, plan);
    if (plan->reorders) {
        rsd_arrangement reordered = rsd_dense_in_scratch(b, plan->order, at->width, NULL);
        if (b->traits->repays_detour) {
            const rsd_move_request direct = rsd_request_move(b, &reordered, at);
            rsd_take_detour_if_cheaper(b, &direct, reordered.size, at);
        }
        rsd_place_after(b, &reordered, at);
        rsd_move_request request = rsd_request_move(b, &reordered, at);
        (void)rsd_add_move_op(b, &request, reordered.site, at->site);
        *at = reordered;
    }
    rsd_arrangement result =
        plan->arranges ? rsd_dense_in_scratch(b, plan->order, out->width, NULL) : *out;
    if (result.site.operand == RSD_SCRATCH)
        rsd_place_after(b, &result, at);
    plan->parameters[RSD_IN] = *at;
    plan->parameters[RSD_OUT] = result;
    add_convert_op(b, plan);
    *at = result;
}
