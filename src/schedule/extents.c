#include "schedule/extents.h"

#include "schedule/moves/crowding.h"
#include "schedule/scratch.h"

enum {
    LEAST_GATHERED_TURNS = 2 /* with fewer, reading the indices costs most */
};

static int other_side(int side)
{
    return side == RSD_SOURCE ? RSD_DESTINATION : RSD_SOURCE;
}

bool rsd_tile_fits(const rsd_tiler *t, const int64_t *along, int64_t limit)
{
    const rsd_box_traits *traits = t->traits;
    int64_t elements = 1;
    for (int i = 0; i < t->count; i++) {
        elements *= along[i];
        if (elements > limit)
            return false;
    }
    const rsd_tail *tail = &traits->tail;
    const int64_t tails =
        tail->length > 0 ? elements * traits->out_width / tail->run * tail->length : 0;
    if (elements * rsd_max(traits->in_width, traits->out_width) + tails > limit)
        return false;
    return !t->traits->uses_scratch ||
           rsd_scratch_needed(traits, t->loops, along, t->count, elements) + tails <=
               RSD_SCRATCH_BYTES;
}

/*
 * Whether both sides grow along the same loops, up to this one. Only then may a tile start with a
 * part of it, since at most two loops may end in a short tile.
 */
static bool sides_agree(const rsd_tiler *t, int last)
{
    for (int i = 0; i <= last; i++) {
        if (t->sides[RSD_SOURCE].order[i] != i || t->sides[RSD_DESTINATION].order[i] != i)
            return false;
    }
    return true;
}

/*
 * Where each index leads to one element or a short run, reading it costs as much as using it once.
 * Returns the loop along which a tile can use it again, or -1.
 */
static int loop_after_indices(const rsd_tiler *t)
{
    const rsd_indirection *take = t->traits->gathered;
    if (!take || t->count < 2 || t->traits->tail.length > 0)
        return -1;
    const int indices = rsd_moves_index(take, t->loops) ? 0 : 1;
    if (indices + 1 == t->count || !rsd_moves_index(take, &t->loops[indices]) ||
        (indices > 0 && t->loops->count * t->traits->in_width > RSD_LANE))
        return -1;
    return sides_agree(t, indices + 1) ? indices + 1 : -1;
}

static void share_indices(const rsd_tiler *t, int again, rsd_extents *tile)
{
    const int64_t step = rsd_max(t->loops[again - 1].stride[RSD_SOURCE], 1);
    const int64_t rows = t->tuning->gathered_bytes / step / rsd_max(t->traits->gathered->extent, 1);
    int64_t turns = t->tuning->gathered_turns;
    while (turns > rsd_max(rows, LEAST_GATHERED_TURNS))
        turns /= 2;
    tile->along[again] = rsd_min(t->loops[again].count, turns);
    if (again > 1)
        tile->along[0] = t->loops->count;
}

/*
 * A lookup with a row of its table for each channel is fast only if it does many elements with each
 * row. If the loops within a channel have too few, a tile takes some turns of the one around them.
 * Entries of 8 bytes are loaded singly anyway.
 */
static void share_table_rows(const rsd_tiler *t, rsd_extents *tile)
{
    const int rows = rsd_operand_of_table_rows(&t->traits->fused);
    if (rows == 0 || t->traits->out_width > 4 || t->traits->gathered || t->traits->tail.length > 0)
        return;
    int loop = 0;
    int64_t within = 1;
    while (loop < t->count && t->loops[loop].stride[rows] == 0)
        within *= t->loops[loop++].count;
    while (loop < t->count && t->loops[loop].stride[rows] != 0)
        loop++;
    if (loop == t->count || !sides_agree(t, loop))
        return;
    int64_t turns = 1;
    while (turns * within < t->tuning->looked_up_run)
        turns *= 2;
    tile->along[loop] = rsd_min(turns, t->loops[loop].count);
}

rsd_extents rsd_least_tile(rsd_tiler *t)
{
    const rsd_box_traits *traits = t->traits;
    rsd_extents tile;
    for (int side = 0; side < 2; side++) {
        t->sides[side].width = side == RSD_SOURCE ? traits->in_width : traits->out_width;
        t->sides[side].shift = side == RSD_SOURCE ? traits->in_packed : traits->out_packed;
        rsd_order_loops(t->loops, t->count, side, t->sides[side].order);
        tile.span[side] = 1;
    }
    /* A tail's run is never divided, nor are the two rows of a crossing. */
    for (int i = 0; i < t->count; i++) {
        const bool is_in_run = rsd_abs(t->loops[i].stride[RSD_DESTINATION]) < traits->tail.run;
        tile.along[i] =
            is_in_run || rsd_is_crossed(&traits->crossing, &t->loops[i]) ? t->loops[i].count : 1;
    }
    const int again = loop_after_indices(t);
    if (again > 0)
        share_indices(t, again, &tile);
    share_table_rows(t, &tile);
    return tile;
}

/* Lengthens the extents until they cover their span on one side. */
static void cover(const rsd_tiler *t, rsd_extents *e, int side)
{
    for (int i = 0; i < t->count; i++) {
        const int loop = t->sides[side].order[i];
        const int64_t stride = rsd_abs(t->loops[loop].stride[side]), count = t->loops[loop].count;
        int64_t *extent = &e->along[loop];
        if (stride == 0)
            break;
        while (*extent < count && *extent * stride < e->span[side])
            *extent *= 2;
        /* A short rest is not worth a turn of its own. */
        if (*extent + *extent / 2 < count)
            return;
        *extent = count;
    }
    e->span[side] = INT64_MAX;
}

static bool widen(const rsd_tiler *t, const rsd_extents *e, int side, rsd_extents *wider)
{
    if (e->span[side] >= RSD_MAX_SIZE)
        return false;
    memcpy(wider->along, e->along, (size_t)t->count * sizeof *e->along);
    wider->span[side] = 2 * e->span[side];
    wider->span[other_side(side)] = e->span[other_side(side)];
    cover(t, wider, side);
    return true;
}

/*
 * The bytes of one of a side's runs, with gaps of up to `gap` in it, and how many runs there are.
 */
static int64_t measure_runs(const rsd_tiler *t, const int64_t *along, int side, int64_t gap,
                            int64_t *runs)
{
    const rsd_tail none = {0, 0, 0};
    const rsd_tail *tail = side == RSD_DESTINATION ? &t->traits->tail : &none;
    int64_t run = tail->length > 0 ? tail->run + tail->length : t->sides[side].width;
    *runs = 1;
    for (int i = 0; i < t->count; i++) {
        const int loop = t->sides[side].order[i];
        const int64_t stride = rsd_abs(t->loops[loop].stride[side]);
        if (stride == 0 || stride < tail->run)
            continue;
        if (*runs == 1 && stride <= run + gap)
            run += stride * (along[loop] - 1);
        else
            *runs *= along[loop];
    }
    return run >> t->sides[side].shift;
}

int64_t rsd_run_bytes(const rsd_tiler *t, const rsd_extents *e, int side)
{
    int64_t runs;
    const int64_t gap = side == RSD_SOURCE ? t->traits->machine->processor.line : 0;
    return measure_runs(t, e->along, side, gap, &runs);
}

/* Of all the lines that both sides touch. */
static int64_t touched_bytes(const rsd_tiler *t, const rsd_extents *e)
{
    const int64_t line = t->traits->machine->processor.line;
    int64_t bytes = 0;
    for (int side = 0; side < 2; side++) {
        int64_t runs;
        const int64_t run = measure_runs(t, e->along, side, line, &runs);
        bytes += runs * rsd_max(run, line);
    }
    return bytes;
}

/* Rows that are 2^k bytes apart use only every 2^k-th byte of a way, and so only a few sets. */
bool rsd_is_crowded(const rsd_tiler *t, const rsd_extents *e)
{
    const rsd_processor *processor = &t->traits->machine->processor;
    const int64_t ways = t->tuning->private_cache_ways;
    const int64_t way_size = rsd_max(processor->private_cache / ways, processor->page);
    int64_t rows_in_set = 1;
    for (int i = 0; i < t->count; i++) {
        const int64_t stride =
            rsd_abs(t->loops[i].stride[RSD_SOURCE]) >> t->sides[RSD_SOURCE].shift;
        const int64_t period = rsd_min(stride & -stride, way_size);
        rows_in_set *= stride == 0 ? 1 : rsd_ceil_div(e->along[i] * period, way_size);
    }
    return rows_in_set > ways / 2;
}

bool rsd_grow_tile(const rsd_tiler *t, rsd_extents *e, int side, int64_t limit)
{
    rsd_extents wider;
    if (!widen(t, e, side, &wider) || !rsd_tile_fits(t, wider.along, limit) ||
        touched_bytes(t, &wider) > rsd_max(t->tuning->sparse_tile_bytes, 2 * limit))
        return false;
    *e = wider;
    return true;
}

/* `stuck` says, by side, which can grow no more. */
static int side_to_grow(const bool stuck[2], bool source_is_due)
{
    if (stuck[RSD_DESTINATION])
        return RSD_SOURCE;
    return source_is_due && !stuck[RSD_SOURCE] ? RSD_SOURCE : RSD_DESTINATION;
}

/* The bytes of the runs that a tile only copies; or 0 if it does anything else. */
static int64_t copied_run(const rsd_tiler *t)
{
    const int64_t width = t->traits->out_width;
    const bool copies = t->count > 0 && t->traits->fused.count == 0 &&
                        t->loops->stride[RSD_SOURCE] == width &&
                        t->loops->stride[RSD_DESTINATION] == width;
    return copies ? t->loops->count * width : 0;
}

/* Long runs that stay in the caches are best written in order, with no regard for the source's. */
static bool follows_destination(const rsd_tiler *t)
{
    return t->is_resident && copied_run(t) >= t->tuning->ordered_run;
}

static int64_t rows_on_one_set(const rsd_tiler *t, const rsd_extents *e, int side)
{
    rsd_loop loops[RSD_MAX_LOOPS];
    for (int i = 0; i < t->count; i++)
        loops[i] = (rsd_loop){e->along[i], t->loops[i].stride};
    return rsd_rows_on_one_set(t->traits->machine, loops, t->count, UINT64_MAX, side);
}

/* Where a transposition's output rows all crowd one set, a few long ones are better than many. */
static bool has_enough_rows(const rsd_tiler *t, const rsd_extents *e)
{
    return t->is_resident && copied_run(t) < RSD_LANE &&
           rsd_span_bytes(t, e, RSD_SOURCE) >= RSD_LINE &&
           rows_on_one_set(t, e, RSD_DESTINATION) >= t->tuning->conflicting_rows;
}

/* A copy of short runs leaves a line of each source row half read, until the next turn. */
static bool loses_lines(const rsd_tiler *t, const rsd_extents *e)
{
    const int64_t run = copied_run(t);
    return run >= RSD_LANE && run < t->tuning->ordered_run &&
           rows_on_one_set(t, e, RSD_SOURCE) > t->tuning->copied_rows;
}

rsd_extents rsd_balanced_tile(const rsd_tiler *t, rsd_extents e, int64_t enough)
{
    const int64_t hoped = t->traits->hoped_bytes;
    const int64_t short_limit =
        hoped > 0 ? rsd_min(hoped, t->tuning->tile_bytes) : t->tuning->tile_bytes;
    bool stuck[2] = {false, false};
    stuck[RSD_SOURCE] = follows_destination(t);
    while (!stuck[RSD_DESTINATION] || !stuck[RSD_SOURCE]) {
        stuck[RSD_SOURCE] |= !stuck[RSD_DESTINATION] && has_enough_rows(t, &e);
        const int64_t read = rsd_span_bytes(t, &e, RSD_SOURCE);
        const int64_t written = rsd_span_bytes(t, &e, RSD_DESTINATION);
        const int side = side_to_grow(stuck, read < written || written >= enough);
        const bool is_short = rsd_span_bytes(t, &e, side) < t->tuning->short_span;
        rsd_extents wider = e;
        stuck[side] = !rsd_grow_tile(t, &wider, side, is_short ? short_limit : t->tile_bytes) ||
                      loses_lines(t, &wider);
        if (!stuck[side])
            e = wider;
    }
    return e;
}

static bool reads_enough(const rsd_tiler *t, const rsd_extents *e)
{
    if (t->traits->stores == RSD_STORE_CACHED)
        return false;
    const rsd_machine *machine = t->traits->machine;
    int64_t runs;
    const int64_t run = measure_runs(t, e->along, RSD_SOURCE, machine->processor.line, &runs);
    const int percent = runs == 1 && copied_run(t) >= RSD_LINE ? t->tuning->copied_read_percent
                                                               : t->tuning->enough_read_percent;
    return percent > 0 && run >= rsd_share_of_page(machine, percent) &&
           touched_bytes(t, e) >= t->tuning->tile_bytes;
}

/* A loop that reads the same again finds it in the cache only within one macrotile. */
static void include_repeats(const rsd_tiler *t, rsd_extents *e, int64_t limit)
{
    const bool is_fill =
        t->count == 0 || t->loops[t->sides[RSD_SOURCE].order[0]].stride[RSD_SOURCE] == 0;
    for (int i = 0; i < t->count && !is_fill; i++) {
        while (t->loops[i].stride[RSD_SOURCE] == 0 && e->along[i] < t->loops[i].count) {
            rsd_extents wider = *e;
            wider.along[i] = rsd_min(2 * e->along[i], t->loops[i].count);
            if (touched_bytes(t, &wider) > limit)
                break;
            *e = wider;
        }
    }
}

rsd_extents rsd_macrotile_around(const rsd_tiler *t, rsd_extents e, int64_t limit,
                                 int64_t first_read)
{
    include_repeats(t, &e, limit / 2);
    bool stuck[2] = {false, false};
    stuck[RSD_SOURCE] = follows_destination(t);
    while (!stuck[RSD_DESTINATION] || !stuck[RSD_SOURCE]) {
        if (reads_enough(t, &e))
            break;
        const int64_t read = e.span[RSD_SOURCE], written = e.span[RSD_DESTINATION];
        const int side = side_to_grow(stuck, read < first_read || read <= written);
        rsd_extents wider;
        stuck[side] = !widen(t, &e, side, &wider) || touched_bytes(t, &wider) > limit ||
                      (side == RSD_DESTINATION && rsd_is_crowded(t, &wider));
        if (!stuck[side])
            e = wider;
    }
    return e;
}
