/* Chooses the shape of a box's tiles. */
#include "gpu/write/tiling.h"

enum {
    TILE_ELEMENTS = 16 * RSG_THREADS,
    TILE_BYTES = 16 << 10,
    WIDEST_UNIT = 8,
    BLOCKS_TO_FILL_A_DEVICE = 1024,
    SHORTEST_PEELED_ROW = 256
};

static int loops_in_run(const rsd_box *box)
{
    int count = 0;
    while (count < box->loop_count && box->loops[count].stride[RSD_DESTINATION] < box->tail.run)
        count++;
    return count;
}

static bool last_loop_takes_tail(const rsd_box *box)
{
    int count = loops_in_run(box);
    return count > 0 && box->tail.length % box->loops[count - 1].stride[RSD_DESTINATION] == 0;
}

bool rsg_keeps_tail(const rsd_box *box)
{
    return box->tail.length == 0 || last_loop_takes_tail(box) ||
           box->tail.length % box->tail.run == 0;
}

/* The axes of a run with a tail start out whole in the tile. */
static void find_axes(rsd_context *cx, const rsd_job *job, const rsd_box *box, rsg_tiling *t)
{
    int inner = box->tail.length > 0 ? loops_in_run(box) : 0;
    for (int i = 0; i < box->loop_count; i++) {
        rsd_loop loop = box->loops[i];
        t->axes[t->axis_count++] =
            (rsg_axis){loop.count, RSD_COPY(cx, int64_t, loop.stride, job->map.operand_count),
                       .tile = i < inner ? (int)loop.count : 1};
    }
    if (box->tail.length == 0)
        return;
    if (!last_loop_takes_tail(box)) {
        int64_t *stride = RSD_ZEROS(cx, int64_t, job->map.operand_count);
        stride[RSD_DESTINATION] = box->tail.run;
        memmove(&t->axes[inner + 1], &t->axes[inner],
                (size_t)(t->axis_count++ - inner) * sizeof(rsg_axis));
        t->axes[inner++] = (rsg_axis){1, stride, .tile = 1};
    }
    rsg_axis *last = &t->axes[inner - 1];
    last->padding = (int)(box->tail.length / last->stride[RSD_DESTINATION]);
}

static bool is_packed(const rsd_job *job, int side)
{
    return side == RSD_SOURCE ? rsg_reads_packed(job) : job->destination->element.packed;
}

static int width_of(const rsd_job *job, const rsd_box *box, int side)
{
    return side == RSD_SOURCE && box->fill == 0 ? rsg_source_width(job)
                                                : rsd_unit_width(job->destination->element);
}

/* The lanes that a side's addresses allow along one loop, whatever its count. */
static int64_t lanes_along(const rsg_request *request, const rsd_box *box, int loop, int side)
{
    int64_t width = width_of(request->job, box, side);
    int64_t grain = rsd_gcd(request->alignment[side], box->start[side]);
    for (int i = 0; i < box->loop_count; i++)
        grain = i == loop ? grain : rsd_gcd(grain, rsd_abs(box->loops[i].stride[side]));
    return box->loops[loop].stride[side] == width ? rsd_max(grain / width, 1) : 1;
}

bool rsg_peel_row_end(const rsg_request *request, rsd_context *cx, rsd_box *box, rsd_box *end)
{
    const int operands = request->job->map.operand_count;
    for (int i = box->tail.length > 0 ? loops_in_run(box) : 0; i < box->loop_count; i++) {
        int64_t count = box->loops[i].count, lanes = lanes_along(request, box, i, RSD_DESTINATION);
        if (box->fill == 0)
            lanes = rsd_max(lanes, lanes_along(request, box, i, RSD_SOURCE));
        if (count < SHORTEST_PEELED_ROW || count % lanes == 0)
            continue;
        *end = *box;
        end->start = RSD_COPY(cx, int64_t, box->start, operands);
        end->loops = RSD_COPY(cx, rsd_loop, box->loops, box->loop_count);
        box->loops = RSD_COPY(cx, rsd_loop, box->loops, box->loop_count);
        end->loops[i].count = count % RSG_VECTOR;
        box->loops[i].count -= count % RSG_VECTOR;
        for (int s = 0; s < operands; s++)
            end->start[s] += box->loops[i].count * box->loops[i].stride[s];
        return true;
    }
    return false;
}

static bool can_pair_units(const rsg_tiling *t, int side)
{
    int64_t grain = rsd_gcd(t->alignment[side], t->box->start[side]);
    for (int i = 1; i < t->axis_count; i++)
        grain = rsd_gcd(grain, rsd_abs(t->axes[i].stride[side]));
    return !t->packed[side] && t->axes[0].stride[side] == t->width[side] &&
           grain % (2 * t->width[side]) == 0;
}

/* Neighbours that are only moved, and stay neighbours, make one wider element. */
static void widen_units(rsd_context *cx, const rsd_job *job, rsg_tiling *t)
{
    if (job->stage_count > 0 || t->box->fill != 0 || t->box->tail.length > 0)
        return;
    while (t->axis_count > 0 && t->axes[0].count % 2 == 0 && t->width[RSD_SOURCE] < WIDEST_UNIT &&
           can_pair_units(t, RSD_SOURCE) && can_pair_units(t, RSD_DESTINATION)) {
        int64_t *stride = RSD_ZEROS(cx, int64_t, job->map.operand_count);
        for (int side = 0; side < 2; side++)
            stride[side] = t->width[side] *= 2;
        t->axes[0].stride = stride;
        t->axes[0].count /= 2;
        if (t->axes[0].count == 1)
            memmove(t->axes, t->axes + 1, (size_t)--t->axis_count * sizeof(rsg_axis));
    }
}

static void order_axes(rsg_tiling *t)
{
    rsd_loop loops[RSD_MAX_LOOPS + 1];
    for (int i = 0; i < t->axis_count; i++) {
        loops[i] = (rsd_loop){t->axes[i].count, (int64_t *)t->axes[i].stride};
        t->order[RSD_DESTINATION][i] = t->order[RSD_SOURCE][i] = i;
    }
    if (t->box->fill == 0)
        rsd_order_loops(loops, t->axis_count, RSD_SOURCE, t->order[RSD_SOURCE]);
}

/* A source's inner axis that runs backwards, as BGR's does, is read forwards where it can be. */
static void read_forwards(rsd_context *cx, const rsd_job *job, rsg_tiling *t)
{
    const int inner = t->order[RSD_SOURCE][0], operands = job->map.operand_count;
    rsg_axis *axis = &t->axes[inner];
    if (inner == 0 || t->box->tail.length > 0 || axis->stride[RSD_SOURCE] != -t->width[RSD_SOURCE])
        return;
    rsd_box *box = RSD_COPY(cx, rsd_box, t->box, 1);
    int64_t *stride = RSD_NEW(cx, int64_t, operands);
    box->start = RSD_COPY(cx, int64_t, box->start, operands);
    for (int s = 0; s < operands; s++) {
        box->start[s] += (axis->count - 1) * axis->stride[s];
        stride[s] = -axis->stride[s];
    }
    axis->stride = stride;
    t->box = box;
}

static int64_t end_in_source(const rsg_tiling *t)
{
    int64_t end = t->box->start[RSD_SOURCE] + t->width[RSD_SOURCE];
    for (const rsg_axis *axis = t->axes; axis < t->axes + t->axis_count; axis++)
        end += rsd_max(axis->stride[RSD_SOURCE], 0) * (axis->count - 1);
    return end;
}

/* Three channels of four are read with the fourth, if the last pixel's lies in the source too. */
static void bridge_gap(const rsg_request *request, rsg_tiling *t)
{
    if (t->axis_count < 2 || t->packed[RSD_SOURCE] || t->box->indirection ||
        t->box->tail.length > 0 || request->source_is_moved)
        return;
    rsg_axis *inner = &t->axes[t->order[RSD_SOURCE][0]];
    const int64_t width = t->width[RSD_SOURCE];
    const int64_t pixel = t->axes[t->order[RSD_SOURCE][1]].stride[RSD_SOURCE];
    if (inner->count == 3 && inner->tile == 3 && inner->stride[RSD_SOURCE] == width &&
        pixel == 4 * width && pixel <= RSG_VECTOR && t->box->start[RSD_SOURCE] % pixel == 0 &&
        end_in_source(t) + width <= request->job->source->end_byte)
        inner->gap = 1;
}

/* The first axis of a side that the tile does not cover, or NULL; and the bits up to its end. */
static rsg_axis *frontier(rsg_tiling *t, int side, int64_t *bits)
{
    *bits = t->packed[side] ? 4 : 8 * t->width[side];
    for (int i = 0; i < t->axis_count; i++) {
        rsg_axis *axis = &t->axes[t->order[side][i]];
        *bits *= rsg_extent_in_tile(axis, side);
        if (axis->tile < axis->count)
            return axis;
    }
    return NULL;
}

static bool grow(const rsg_tiling *t, rsg_axis *axis, int most)
{
    int64_t size = 1, grown = axis ? rsd_min(axis->count, 2 * axis->tile) : 0;
    for (const rsg_axis *other = t->axes; other < t->axes + t->axis_count; other++)
        size *= other == axis ? grown : rsg_extent_in_tile(other, RSD_DESTINATION);
    if (!axis || size > most || size * rsd_max(t->width[0], t->width[1]) > TILE_BYTES)
        return false;
    axis->tile = (int)grown;
    return true;
}

/* Doubles the tile along whichever side has the shorter runs, up to `most` elements. */
static void grow_tile(rsg_tiling *t, int most)
{
    for (bool grew = true; grew;) {
        int64_t bits[2];
        rsg_axis *next[2] = {frontier(t, 0, &bits[0]), frontier(t, 1, &bits[1])};
        int shorter = bits[RSD_SOURCE] < bits[RSD_DESTINATION] ? RSD_SOURCE : RSD_DESTINATION;
        grew = grow(t, next[shorter], most) || grow(t, next[!shorter], most);
    }
    t->blocks = 1;
    for (int i = 0; i < t->axis_count; i++)
        t->blocks *= rsd_ceil_div(t->axes[i].count, t->axes[i].tile);
}

bool rsg_plan_tiling(const rsg_request *request, const rsd_box *box, rsd_context *cx, rsg_tiling *t)
{
    const rsd_job *job = request->job;
    *t = (rsg_tiling){.box = box, .period = 1};
    for (int side = 0; side < 2; side++) {
        t->width[side] = width_of(job, box, side);
        t->alignment[side] = request->alignment[side];
        t->packed[side] = is_packed(job, side);
    }
    if (box->indirection)
        t->alignment[RSD_SOURCE] = (int)rsd_gcd(
            rsd_gcd(t->alignment[RSD_SOURCE], box->indirection->ranges->start[RSD_SOURCE]),
            rsd_abs(box->indirection->ranges->loops->stride[RSD_SOURCE]));
    find_axes(cx, job, box, t);
    widen_units(cx, job, t);
    order_axes(t);
    if (t->axis_count > 0)
        read_forwards(cx, job, t);
    grow_tile(t, TILE_ELEMENTS);
    if (rsg_walk_directly(t))
        return true;
    if (box->fill != 0)
        return false;
    bridge_gap(request, t);

    /* Each ragged run costs a sector more, so these are made longer. */
    if (t->blocks >= 2 * BLOCKS_TO_FILL_A_DEVICE &&
        (rsg_is_ragged(t, RSD_SOURCE) || rsg_is_ragged(t, RSD_DESTINATION)))
        grow_tile(t, 2 * TILE_ELEMENTS);
    return rsg_walk_in_stages(t);
}
