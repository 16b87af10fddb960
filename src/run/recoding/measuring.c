#include "run/recoding/measuring.h"

#include "run/pool.h"
#include "run/recoding/values.h"

/* Some groups that are being measured. */
typedef struct measuring {
    rsd_strip_worker *w;
    const rsd_recoding *of;
    rsd_range groups;
    rsd_ranges ranges; /* of the first of those */
    float *figures[RSD_GROUP_FIGURES];
} measuring;

static float *array_at(const rsd_strip_worker *w, const rsd_recoding *of, int number)
{
    return (float *)(void *)(w->share->own + of->figures_at) + number * of->group_room;
}

/* A range that has taken in nothing yet ends before it starts. */
static void clear_ranges(rsd_ranges ranges, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        ranges.lows[i] = INT32_MAX;
        ranges.highs[i] = INT32_MIN;
    }
}

static void take_in(rsd_ranges ranges, int64_t group, int32_t low, int32_t high)
{
    ranges.lows[group] = low < ranges.lows[group] ? low : ranges.lows[group];
    ranges.highs[group] = high > ranges.highs[group] ? high : ranges.highs[group];
}

static measuring start_measuring(rsd_strip_worker *w, const rsd_recoding *of, rsd_range groups)
{
    int32_t *lows = (int32_t *)(void *)array_at(w, of, RSD_GROUP_FIGURES);
    const measuring m = {w, of, groups, {lows, lows + of->group_room}, {NULL}};
    clear_ranges(m.ranges, groups.end - groups.first);
    return m;
}

enum {
    MOST_PLACES = 512,
    FEW_PLACES = 32, /* with fewer, the kernel has no whole vectors */
    LEAST_PERIODS = 8
};

/* The places are `count` rows of `length`. From `group` on, each takes in `step` of their columns.
 */
RSD_INLINE void take_in_places(rsd_ranges ranges, int64_t group, rsd_ranges places,
                               rsd_value_runs rows)
{
    for (int64_t start = 0; start < rows.length; start += rows.step, group++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (int64_t column = start; column < rsd_min(start + rows.step, rows.length); column++) {
            for (int64_t i = column; i < rows.count * rows.length; i += rows.length) {
                low = places.lows[i] < low ? places.lows[i] : low;
                high = places.highs[i] > high ? places.highs[i] : high;
            }
        }
        take_in(ranges, group, low, high);
    }
}

/*
 * Each place in some `columns` of whole groups gets a range over all the `rows`, and the groups
 * then take those in. Whole short rows go several to a period. `group` is that of the first column.
 */
static void widen_by_places(const measuring *m, const char *in, rsd_range columns, int64_t rows,
                            int64_t group)
{
    const rsd_recoder *r = m->of->recoder;
    const int last = r->groups.rank - 1;
    const int64_t row = r->groups.extent[last], run = r->groups.block[last];
    const int64_t width = columns.end - columns.first;
    const bool stacks = width == row && (run > 1 || rows >= FEW_PLACES);
    const int64_t stacked = stacks ? rsd_min(rsd_ceil_div(FEW_PLACES, row), rows) : 1;
    rsd_range_kernel *kernel = rsd_column_kernel_for(m->w->worker, r->dtype);
    rsd_prefetcher *prefetcher = &m->w->worker->prefetcher;
    in += columns.first * r->input.unit_bytes;
    if (run == 1 && stacked == 1) {
        kernel((rsd_ranges){m->ranges.lows + group, m->ranges.highs + group}, in,
               (rsd_value_runs){width, rows, row}, prefetcher);
        return;
    }

    /* The last period steps back over the one before it. */
    int32_t lows[MOST_PLACES], highs[MOST_PLACES];
    const rsd_ranges places = {lows, highs};
    clear_ranges(places, stacked * width);
    kernel(places, in, (rsd_value_runs){stacked * width, rows / stacked, stacked * row},
           prefetcher);
    if (rows % stacked != 0)
        kernel(places, in + (rows - stacked) * row * r->input.unit_bytes,
               (rsd_value_runs){stacked * width, 1, 0}, prefetcher);
    take_in_places(m->ranges, group, places, (rsd_value_runs){width, stacked, run});
}

/*
 * For rows that share their groups, as the pixels of a picture do for a scale a channel, if the
 * rows are short or their runs too short for a vector. Returns how many elements that served.
 */
static int64_t widen_by_periods(const measuring *m, const char *in, int64_t at, int64_t end)
{
    const rsd_recoder *r = m->of->recoder;
    const rsd_groups *groups = &r->groups;
    const int last = groups->rank - 1;
    const int64_t row = groups->extent[last], run = groups->block[last];
    const bool has_tiny_runs = run * r->input.unit_bytes <= 2 * RSD_LANE;
    if (last == 0 || (row > MOST_PLACES && !has_tiny_runs) || run >= RSD_BATCH || at % row != 0)
        return 0;
    const int64_t height = groups->extent[last - 1], block = groups->block[last - 1],
                  y = at / row % height;
    const int64_t rows = rsd_min(rsd_min(block - y % block, height - y), (end - at) / row);
    if (rows < (run == 1 ? 2 : LEAST_PERIODS))
        return 0;
    const int64_t group = rsd_group_of(groups, at) - m->groups.first;
    const int64_t width = row <= MOST_PLACES || run == 1 ? row : MOST_PLACES / run * run;
    for (int64_t first = 0; first < row; first += width)
        widen_by_places(m, in, (rsd_range){first, rsd_min(first + width, row)}, rows,
                        group + first / run);
    return rows * row;
}

/*
 * The same for `count` blocks, each of a few narrow `rows`. Every place gets the range of itself
 * and of those up to `rows` - 1 rows further on, and only the places in a block's first row are
 * used. So it reads up to FEW_PLACES values past the last block.
 */
static void widen_by_sliding(const measuring *m, const char *in, int64_t rows, int64_t count,
                             int64_t group)
{
    const rsd_recoder *r = m->of->recoder;
    const int last = r->groups.rank - 1;
    const int64_t row = r->groups.extent[last], run = r->groups.block[last], size = rows * row;

    /* Several rows count as one, as long as enough periods remain to repay merging them. */
    int64_t stacked = 1;
    while (rows % (2 * stacked) == 0 && 2 * stacked * row <= FEW_PLACES &&
           rows / (2 * stacked) >= LEAST_PERIODS)
        stacked *= 2;
    const int64_t length = (count - 1) * size + FEW_PLACES;
    int32_t lows[MOST_PLACES], highs[MOST_PLACES];
    clear_ranges((rsd_ranges){lows, highs}, length);
    rsd_column_kernel_for(m->w->worker, r->dtype)(
        (rsd_ranges){lows, highs}, in, (rsd_value_runs){length, rows / stacked, stacked * row},
        &m->w->worker->prefetcher);
    for (int64_t b = 0; b < count; b++, group += r->groups.counts[last]) {
        const rsd_ranges places = {lows + b * size, highs + b * size};
        if (run > 1 || stacked > 1) {
            take_in_places(m->ranges, group, places, (rsd_value_runs){row, stacked, run});
            continue;
        }
        for (int64_t i = 0; i < row; i++)
            take_in(m->ranges, group + i, places.lows[i], places.highs[i]);
    }
}

/*
 * For groups that go down a few rows of a narrow matrix, as 32 rows of 3 values do. Returns how
 * many elements that served.
 */
static int64_t widen_by_blocks(const measuring *m, const char *in, int64_t at, int64_t end)
{
    enum {
        MOST_ROWS = 128
    };
    const rsd_recoder *r = m->of->recoder;
    const rsd_groups *groups = &r->groups;
    const int last = groups->rank - 1;
    const int64_t row = groups->extent[last];
    if (last == 0 || row >= FEW_PLACES || at % row != 0)
        return 0;
    const int64_t height = groups->extent[last - 1], rows = groups->block[last - 1];
    const int64_t y = at / row % height, size = rows * row;
    const int64_t blocks = rsd_min((height - y) / rows, (end - at - FEW_PLACES) / size);
    if (rows == 1 || rows > MOST_ROWS || y % rows != 0 || blocks < 1)
        return 0;
    const int64_t together = size <= FEW_PLACES ? (MOST_PLACES - FEW_PLACES) / size : 1;
    const int64_t group = rsd_group_of(groups, at) - m->groups.first;
    for (int64_t b = 0; b < blocks; b += together)
        widen_by_sliding(m, in + b * size * r->input.unit_bytes, rows,
                         rsd_min(together, blocks - b), group + b * groups->counts[last]);
    return blocks * size;
}

/*
 * Where a row has only a few groups, as 74 values in blocks of 16 have, the kernel takes one column
 * of groups from many rows at a call. Returns how many elements that served.
 */
static int64_t widen_by_columns(const measuring *m, const char *in, int64_t at, int64_t end)
{
    enum {
        FEW_GROUPS = 32,
        LEAST_ROWS = 8,
        MOST_ROWS = 128
    };
    const rsd_recoder *r = m->of->recoder;
    const rsd_groups *groups = &r->groups;
    const int last = groups->rank - 1;
    const int64_t row = groups->extent[last], run = groups->block[last];
    const int64_t columns = groups->counts[last];
    if (last == 0 || columns >= FEW_GROUPS || run >= 2 * RSD_BATCH || at % row != 0)
        return 0;
    const int64_t height = groups->extent[last - 1], block = groups->block[last - 1];
    const int64_t y = at / row % height;
    const int64_t rows = rsd_min(rsd_min(height - y, MOST_ROWS), (end - at) / row);
    if (rows < LEAST_ROWS)
        return 0;

    rsd_range_kernel *kernel = rsd_range_kernel_for(m->w->worker, r->dtype);
    const int64_t first_group = rsd_group_of(groups, at) - m->groups.first;
    for (int64_t column = 0; column < columns; column++) {
        int32_t lows[MOST_ROWS], highs[MOST_ROWS];
        const rsd_ranges by_row = {lows, highs};
        clear_ranges(by_row, rows);
        kernel(by_row, in + column * run * r->input.unit_bytes,
               (rsd_value_runs){rsd_min(run, row - column * run), rows, row},
               &m->w->worker->prefetcher);
        int64_t group = first_group + column, left_in_block = block - y % block;
        for (int64_t i = 0; i < rows; i++) {
            take_in(m->ranges, group, lows[i], highs[i]);
            if (--left_in_block == 0) {
                group += columns;
                left_in_block = block;
            }
        }
    }
    return rows * row;
}

/* Each call of the kernel takes whole runs of a row, or else one piece of a run. */
static void widen_ranges(const measuring *m, const char *in, rsd_range elements)
{
    const rsd_recoder *r = m->of->recoder;
    const int64_t row = r->groups.extent[r->groups.rank - 1],
                  run = r->groups.block[r->groups.rank - 1];
    rsd_range_kernel *kernel = rsd_range_kernel_for(m->w->worker, r->dtype);
    for (int64_t at = elements.first; at < elements.end;) {
        const char *values = in + (at - elements.first) * r->input.unit_bytes;
        int64_t served = widen_by_blocks(m, values, at, elements.end);
        if (served == 0)
            served = widen_by_periods(m, values, at, elements.end);
        if (served == 0)
            served = widen_by_columns(m, values, at, elements.end);
        if (served > 0) {
            at += served;
            continue;
        }
        const int64_t column = at % row, left = rsd_min(row - column, elements.end - at);
        const int64_t length = rsd_min(run - column % run, left);
        const int64_t count = length == run ? left / run : 1;
        const int64_t group = rsd_group_of(&r->groups, at) - m->groups.first;
        kernel((rsd_ranges){m->ranges.lows + group, m->ranges.highs + group}, values,
               (rsd_value_runs){length, count, length}, &m->w->worker->prefetcher);
        at += length * count;
    }
}

/* This is slow, but the run is going to fail. */
static void note_misfits(const measuring *m, const char *in, rsd_range elements)
{
    const rsd_recoder *r = m->of->recoder;
    for (int64_t at = elements.first; at < elements.end; at++) {
        const float value = rsd_value_at(in, at - elements.first, r->dtype);
        const int64_t g = rsd_group_of(&r->groups, at) - m->groups.first;
        const float low = m->figures[RSD_GROUP_MINIMUM][g], high = m->figures[RSD_GROUP_MAXIMUM][g];
        if (rsd_is_misfit(&r->rule, value, low, high)) {
            rsd_note_misfit(m->w->worker->findings, (rsd_misfit){r, at, value});
            return;
        }
    }
}

static void each_strip(const measuring *m, rsd_range elements,
                       void (*visit)(const measuring *m, const char *in, rsd_range elements))
{
    const int64_t width = m->of->recoder->input.unit_bytes;
    while (elements.first < elements.end) {
        const bool fits = (elements.end - elements.first) * width <= m->of->input_room;
        const rsd_range now = fits ? elements : rsd_first_strip(m->of, elements);
        visit(m, rsd_hold_input(m->w, m->of, (rsd_range){now.first * width, now.end * width}), now);
        elements.first = now.end;
    }
}

/* The shared workspace starts as zeros, so it has each end's distance from where that starts. */
static uint32_t *surveyed_ends(const rsd_strip_worker *w, const rsd_recoding *of)
{
    return (uint32_t *)(void *)(w->share->shared + of->survey_at);
}

static void survey(rsd_strip_worker *w, const rsd_recoding *of)
{
    const rsd_recoder *r = of->recoder;
    const int64_t count = r->input.bytes / r->input.unit_bytes, each = of->strip_units;
    const rsd_range strips = rsd_share_of((rsd_range){0, rsd_ceil_div(count, each)}, w->share->part,
                                          w->share->part_count, 0);
    const measuring m = start_measuring(w, of, (rsd_range){0, r->groups.count});
    each_strip(&m, (rsd_range){strips.first * each, rsd_min(strips.end * each, count)},
               widen_ranges);

    uint32_t *falls = surveyed_ends(w, of), *rises = falls + of->group_room;
    rsd_lock_pool();
    for (int64_t g = 0; g < r->groups.count; g++) {
        falls[g] = (uint32_t)rsd_max(falls[g], (int64_t)INT32_MAX - m.ranges.lows[g]);
        rises[g] = (uint32_t)rsd_max(rises[g], (int64_t)m.ranges.highs[g] - INT32_MIN);
    }
    rsd_unlock_pool();
}

static void read_survey(const measuring *m)
{
    const uint32_t *falls = surveyed_ends(m->w, m->of), *rises = falls + m->of->group_room;
    for (int64_t g = 0; g < m->groups.end; g++) {
        m->ranges.lows[g] = (int32_t)(INT32_MAX - (int64_t)falls[g]);
        m->ranges.highs[g] = (int32_t)(INT32_MIN + (int64_t)rises[g]);
    }
}

/* Adds whole stripes to the groups that are held. */
static void measure_up_to(rsd_strip_worker *w, const rsd_recoding *of, int64_t end)
{
    const rsd_recoder *r = of->recoder;
    rsd_range *held = &rsd_holdings_of(w, of)->groups;
    measuring m = start_measuring(w, of, (rsd_range){held->end, end});
    const rsd_range elements = {rsd_start_of_stripe(&r->groups, held->end / r->groups.in_stripe),
                                rsd_start_of_stripe(&r->groups, end / r->groups.in_stripe)};
    if (of->is_surveyed)
        read_survey(&m);
    else
        each_strip(&m, elements, widen_ranges);
    for (int figure = 0; figure < RSD_GROUP_FIGURES; figure++)
        m.figures[figure] = array_at(w, of, figure) + (held->end - held->first);
    if (!rsd_codec_kernels_of(w->worker->kernels)
             ->scales(m.figures, m.ranges, end - held->end, &r->rule))
        each_strip(&m, elements, note_misfits);
    held->end = end;
}

/* On Zen 3, the string moves that memmove uses for 2 KiB or more crawl at most alignments. */
static void move_down(float *to, const float *from, int64_t count)
{
    const int64_t piece = 256;
    for (int64_t at = 0; at < count; at += piece)
        memmove(to + at, from + at, (size_t)rsd_min(piece, count - at) * sizeof *to);
}

static void keep_from(rsd_strip_worker *w, const rsd_recoding *of, int64_t first)
{
    rsd_range *held = &rsd_holdings_of(w, of)->groups;
    for (int figure = 0; figure < RSD_GROUP_FIGURES; figure++) {
        float *array = array_at(w, of, figure);
        move_down(array, array + (first - held->first), held->end - first);
    }
    held->first = first;
}

static void hold_groups(rsd_strip_worker *w, const rsd_recoding *of, rsd_range wanted)
{
    const rsd_groups *groups = &of->recoder->groups;
    rsd_range *held = &rsd_holdings_of(w, of)->groups;
    if (held->first <= wanted.first && wanted.end <= held->end)
        return;
    const int64_t granule = of->is_surveyed ? groups->count : groups->in_stripe;
    wanted = (rsd_range){wanted.first / granule * granule, rsd_round_up(wanted.end, granule)};
    if (wanted.first < held->first || wanted.first > held->end)
        *held = (rsd_range){wanted.first, wanted.first};
    if (wanted.end - held->first > of->group_room)
        keep_from(w, of, rsd_min(wanted.first, held->end - of->group_room / 2));
    measure_up_to(w, of, wanted.end);
}

const rsd_recoder_runner rsd_measuring_runner = {.hold_groups = hold_groups, .survey = survey};
