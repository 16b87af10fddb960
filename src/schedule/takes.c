#include "schedule/takes.h"

static bool moves_only_source(const rsd_indirection *take, const int64_t *strides,
                              int operand_count)
{
    for (int s = RSD_FIRST_PARAMETER; s < operand_count; s++) {
        if (s != rsd_taken_index(take->operand) && strides[s] != 0)
            return false;
    }
    return true;
}

static bool moves_only(const rsd_indirection *all, const rsd_indirection *take,
                       const rsd_loop *loop)
{
    for (const rsd_indirection *other = all; other; other = other->next) {
        if ((loop->stride[other->operand] != 0) != (other == take))
            return false;
    }
    return true;
}

static int64_t distance_between_indices(const rsd_indirection *take, int width)
{
    const rsd_index_range *range = take->ranges;
    return rsd_max(range->loop_count > 0 ? rsd_abs(range->loops->stride[RSD_SOURCE]) : 0, width);
}

/*
 * Whether its indices pick short runs, or elements that share their cache lines in the source. What
 * is not one run there is better left to the move kernels, as soon as it repays a macrotile.
 */
static bool gains_by_gather(const rsd_task *task, const rsd_indirection *take, const rsd_loop *loop)
{
    const rsd_tuning *tuning = task->traits.machine->tuning;
    rsd_footprint runs;
    rsd_find_footprint(task->tiled_loops, (int)(loop - task->tiled_loops), RSD_SOURCE,
                       task->traits.in_width, 0, &runs);
    const bool picks_run = runs.count == 0;
    return loop->stride[RSD_DESTINATION] < (picks_run ? tuning->gathered_run : tuning->fair_run) ||
           (rsd_is_linear(take) && take->ranges->loops->stride[RSD_SOURCE] != 0 &&
            distance_between_indices(take, 1) < RSD_LANE);
}

/* A gather fetches elements for every index, and no parameters or other indices with them. */
static bool can_gather(const rsd_task *task, const rsd_indirection *take, const rsd_loop *loop)
{
    const int operand_count = task->box.map->operand_count;
    if (task->box.fill != 0 || !rsd_serves_every_index(take) ||
        !moves_only(task->box.indirection, take, loop) || loop->stride[RSD_SOURCE] != 0 ||
        !gains_by_gather(task, take, loop))
        return false;
    for (const rsd_index_range *r = take->ranges; r < take->ranges + take->range_count; r++) {
        if (!moves_only_source(take, r->start, operand_count))
            return false;
        for (int i = 0; i < r->loop_count; i++) {
            if (!moves_only_source(take, r->loops[i].stride, operand_count))
                return false;
        }
    }
    return true;
}

void rsd_plan_takes(rsd_context *cx, rsd_task *task)
{
    const rsd_box *box = &task->box;
    rsd_box_traits *traits = &task->traits;
    rsd_loop *loops = RSD_COPY(cx, rsd_loop, box->loops, box->loop_count);
    task->tiled_loops = loops;
    bool is_innermost = true;
    for (rsd_loop *loop = loops; loop < loops + box->loop_count; loop++) {
        const rsd_indirection *take = box->indirection;
        while (take && loop->stride[take->operand] == 0)
            take = take->next;
        if (!take)
            continue;
        if (is_innermost && can_gather(task, take, loop)) {
            traits->gathered = take;
            traits->index_step = loop->stride[take->operand];
            loop->stride = RSD_COPY(cx, int64_t, loop->stride, box->map->operand_count);
            loop->stride[RSD_SOURCE] = distance_between_indices(take, traits->in_width);
        } else {
            loop->count = 1;
        }
        is_innermost = false;
    }
}

bool rsd_gathers_whole_lines(const rsd_builder *b)
{
    const rsd_loop *inner = b->loops;
    const int width = b->traits->out_width;
    if (b->traits->stores != RSD_STORE_LINES || b->traits->in_packed || b->count == 0 ||
        inner->stride[RSD_DESTINATION] != width || inner->count * width % RSD_LINE != 0)
        return false;
    if (!rsd_moves_index(b->traits->gathered, inner))
        return inner->stride[RSD_SOURCE] == width;
    /* What a shuffle can do, it does faster. */
    return inner->count * width > RSD_LINE;
}

/* Whether each turn of the outer loop picks from one dense run, as a pixel is, into another. */
static bool may_shuffle(const rsd_box_traits *traits, const rsd_move *move)
{
    const rsd_indirection *take = traits->gathered;
    const int64_t width = move->n[0];
    return traits->machine->kernels->shuffle[1] && rsd_is_linear(take) &&
           take->ranges->loops->stride[RSD_SOURCE] == width && move->args.out_step[1] == width &&
           take->extent <= RSD_GATHERED_LANES * RSD_LANE && move->args.in_step[2] > 0 &&
           move->args.in_step[2] >= take->extent * width &&
           move->args.out_step[2] >= move->n[1] * width;
}

/*
 * The turns of the outer loop that make one cell of a shuffle; 0 if no cell is small enough. A cell
 * has a lane or more on each side. If the output has no gaps, whole lanes are best.
 */
static int64_t cell_length(const rsd_box_traits *traits, const rsd_move *move)
{
    if (!may_shuffle(traits, move))
        return 0;
    const int64_t in_step = move->args.in_step[2], out_step = move->args.out_step[2];
    const int64_t in_run = traits->gathered->extent * move->n[0], out_run = move->n[1] * move->n[0];
    int64_t length = 1;
    if (in_run < RSD_LANE || out_run < RSD_LANE) {
        const int64_t fills_lanes = RSD_LANE / rsd_gcd(RSD_LANE, out_step);
        const bool spans_lane = (fills_lanes - 1) * in_step + in_run >= RSD_LANE;
        if (out_step != out_run)
            return 0;
        length = spans_lane ? fills_lanes
                            : rsd_round_up(rsd_ceil_div(RSD_LANE, in_step) + 1, fills_lanes);
    }

    /* Each lane of output costs a shuffle of every input, which serves a vector of cells. */
    const int64_t inputs = rsd_ceil_div((length - 1) * in_step + in_run, RSD_LANE);
    const int64_t outputs = rsd_ceil_div(length * out_run, RSD_LANE);
    const bool fits = length <= move->n[2] && rsd_max(inputs, outputs) <= RSD_GATHERED_LANES;
    return fits && 2 * inputs * outputs <= length * move->n[1] * traits->machine->kernels->lanes
               ? length
               : 0;
}

static void describe_shuffle(rsd_writer *out, const rsd_move *move)
{
    rsd_write(out, ", as a shuffle of %lld turns at once", (long long)move->args.cell_length);
}

static void choose_kernel(const rsd_box_traits *traits, bool to_destination, rsd_move *move)
{
    const rsd_machine *machine = traits->machine;
    if (traits->in_packed)
        return;
    move->kernel = machine->kernels->gather;
    const bool streams = to_destination && traits->stores != RSD_STORE_CACHED;
    if (streams) {
        move->name = "gather and stream";
        move->kernel = machine->kernels->gather_nontemporal;
    }
    const rsd_indirection *take = traits->gathered;
    const bool is_cached =
        take->extent <= machine->tuning->gathered_bytes / distance_between_indices(take, 1);
    if (move->n[0] >= RSD_LINE && !is_cached)
        move->args.rows_ahead = rsd_min(rsd_ceil_div(machine->tuning->gather_lookahead, move->n[0]),
                                        RSD_MOST_ROWS_AHEAD);
    move->args.cell_length = streams ? 0 : cell_length(traits, move);
    if (move->args.cell_length > 0)
        move->describe = describe_shuffle;
}

void rsd_add_gather(rsd_builder *b, const rsd_arrangement *out, const rsd_arrangement *source)
{
    const rsd_move_request request = rsd_request_move(b, out, source);
    rsd_move move = {"gather", .n = {out->width, 1, 1}};
    rsd_loop *loops = request.loops;
    for (int i = 0; i < b->count; i++) {
        if (!rsd_moves_index(b->traits->gathered, &b->loops[i]))
            continue;
        move.n[1] = loops[i].count;
        move.args.out_step[1] = loops[i].stride[RSD_OUT];
        loops[i].count = 1;
    }
    rsd_sort_loops(loops, b->count, RSD_OUT);
    const rsd_loop *end = loops + rsd_fuse_loops(loops, b->count, 2);
    if (loops < end && loops->stride[RSD_OUT] == out->width && loops->stride[RSD_IN] == out->width)
        move.n[0] *= loops++->count;
    if (move.n[0] * move.n[1] < RSD_LINE)
        rsd_lengthen_inner_loop(loops, (int)(end - loops), b->traits->machine->tuning->short_loop);
    if (loops < end) {
        move.n[2] = loops->count;
        move.args.out_step[2] = loops->stride[RSD_OUT];
        move.args.in_step[2] = loops++->stride[RSD_IN];
    }
    move.loops = loops;
    move.loop_count = (int)(end - loops);
    choose_kernel(b->traits, out->site.operand == RSD_DESTINATION, &move);
    rsd_add_op(b, RSD_OP_GATHER, out->site, source->site)->move = move;
    b->pipeline.rounds += rsd_ceil_div(b->elements * out->width, RSD_PACE);
}
