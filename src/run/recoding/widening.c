#include "run/recoding/widening.h"

enum {
    MOST_PLACES = 512,
    FEW_PLACES = 32, /* with fewer, the kernel has no whole vectors */
    LEAST_PERIODS = 8
};

static void take_in(rsd_ranges ranges, int64_t group, int32_t low, int32_t high)
{
    ranges.lows[group] = low < ranges.lows[group] ? low : ranges.lows[group];
    ranges.highs[group] = high > ranges.highs[group] ? high : ranges.highs[group];
}

/* The places are `rows` of `width`. Each group from `group` on takes in `run` of their columns. */
RSD_INLINE void take_in_places(rsd_ranges ranges, int64_t group, rsd_ranges places, int64_t rows,
                               int64_t width, int64_t run)
{
    for (int64_t start = 0; start < width; start += run, group++) {
        int32_t low = INT32_MAX, high = INT32_MIN;
        for (int64_t column = start; column < rsd_min(start + run, width); column++) {
            for (int64_t i = column; i < rows * width; i += width) {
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
static void widen_by_places(const rsd_widening *w, const char *in, rsd_range columns, int64_t rows,
                            int64_t group)
{
    const rsd_recoder *r = w->recoder;
    const int last = r->groups.rank - 1;
    const int64_t row = r->groups.extent[last], run = r->groups.block[last];
    const int64_t width = columns.end - columns.first;
    const bool stacks = width == row && (run > 1 || rows >= FEW_PLACES);
    const int64_t stacked = stacks ? rsd_min(rsd_ceil_div(FEW_PLACES, row), rows) : 1;
    rsd_range_kernel *kernel = rsd_column_kernel_for(w->worker, r->dtype);
    rsd_prefetcher *prefetcher = &w->worker->prefetcher;
    in += columns.first * r->input.unit_bytes;
    if (run == 1 && stacked == 1) {
        kernel((rsd_ranges){w->ranges.lows + group, w->ranges.highs + group}, in,
               (rsd_value_runs){width, rows, row}, prefetcher);
        return;
    }

    /* The last period steps back over the one before it. */
    int32_t lows[MOST_PLACES], highs[MOST_PLACES];
    const rsd_ranges places = {lows, highs};
    rsd_clear_ranges(places, stacked * width);
    kernel(places, in, (rsd_value_runs){stacked * width, rows / stacked, stacked * row},
           prefetcher);
    if (rows % stacked != 0)
        kernel(places, in + (rows - stacked) * row * r->input.unit_bytes,
               (rsd_value_runs){stacked * width, 1, 0}, prefetcher);
    take_in_places(w->ranges, group, places, stacked, width, run);
}

/*
 * For rows that share their groups, as the pixels of a picture do for a scale a channel, if the
 * rows are short or their runs too short for a vector. Returns how many elements that served.
 */
static int64_t widen_by_periods(const rsd_widening *w, const char *in, int64_t at, int64_t end)
{
    const rsd_recoder *r = w->recoder;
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
    const int64_t group = rsd_group_of(groups, at) - w->first_group;
    const int64_t width = row <= MOST_PLACES || run == 1 ? row : MOST_PLACES / run * run;
    for (int64_t first = 0; first < row; first += width)
        widen_by_places(w, in, (rsd_range){first, rsd_min(first + width, row)}, rows,
                        group + first / run);
    return rows * row;
}

/*
 * The same for `count` blocks, each of a few narrow `rows`. Every place gets the range of the
 * values at its own position in each of a block's worth of periods. Only the places in a block's
 * first period are used, and the others fill the vectors. So it reads up to FEW_PLACES values too
 * many.
 */
static void widen_by_sliding(const rsd_widening *w, const char *in, int64_t rows, int64_t count,
                             int64_t group)
{
    const rsd_recoder *r = w->recoder;
    const int last = r->groups.rank - 1;
    const int64_t row = r->groups.extent[last], run = r->groups.block[last], size = rows * row;

    /* Several rows count as one, as long as enough periods remain to repay merging them. */
    int64_t stacked = 1;
    while (rows % (2 * stacked) == 0 && 2 * stacked * row <= FEW_PLACES &&
           rows / (2 * stacked) >= LEAST_PERIODS)
        stacked *= 2;
    const int64_t length = (count - 1) * size + FEW_PLACES;
    int32_t lows[MOST_PLACES], highs[MOST_PLACES];
    rsd_clear_ranges((rsd_ranges){lows, highs}, length);
    rsd_column_kernel_for(w->worker, r->dtype)(
        (rsd_ranges){lows, highs}, in, (rsd_value_runs){length, rows / stacked, stacked * row},
        &w->worker->prefetcher);
    for (int64_t b = 0; b < count; b++, group += r->groups.counts[last]) {
        const rsd_ranges places = {lows + b * size, highs + b * size};
        if (run > 1 || stacked > 1) {
            take_in_places(w->ranges, group, places, stacked, row, run);
            continue;
        }
        for (int64_t i = 0; i < row; i++)
            take_in(w->ranges, group + i, places.lows[i], places.highs[i]);
    }
}

/*
 * For groups that go down a few rows of a narrow matrix, as 32 rows of 3 values do. Returns how
 * many elements that served.
 */
static int64_t widen_by_blocks(const rsd_widening *w, const char *in, int64_t at, int64_t end)
{
    enum {
        MOST_ROWS = 128
    };
    const rsd_recoder *r = w->recoder;
    const rsd_groups *groups = &r->groups;
    const int last = groups->rank - 1;
    const int64_t row = groups->extent[last];
    if (last == 0 || row >= FEW_PLACES || at % row != 0)
        return 0;
    const int64_t height = groups->extent[last - 1], rows = groups->block[last - 1];
    const int64_t y = at / row % height, size = rows * row;
    /* The values that are read past the last block must be at hand too. */
    const int64_t blocks = rsd_min((height - y) / rows, (end - at - FEW_PLACES) / size);
    if (rows == 1 || rows > MOST_ROWS || y % rows != 0 || blocks < 1)
        return 0;
    const int64_t together = size <= FEW_PLACES ? (MOST_PLACES - FEW_PLACES) / size : 1;
    const int64_t group = rsd_group_of(groups, at) - w->first_group;
    for (int64_t b = 0; b < blocks; b += together)
        widen_by_sliding(w, in + b * size * r->input.unit_bytes, rows,
                         rsd_min(together, blocks - b), group + b * groups->counts[last]);
    return blocks * size;
}

/*
 * Where a row has only a few groups, as 74 values in blocks of 16 have, the kernel takes one column
 * of groups from many rows at a call. Returns how many elements that served.
 */
static int64_t widen_by_columns(const rsd_widening *w, const char *in, int64_t at, int64_t end)
{
    enum {
        FEW_GROUPS = 32,
        LEAST_ROWS = 8,
        MOST_ROWS = 128
    };
    const rsd_recoder *r = w->recoder;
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

    rsd_range_kernel *kernel = rsd_range_kernel_for(w->worker, r->dtype);
    const int64_t first_group = rsd_group_of(groups, at) - w->first_group;
    for (int64_t column = 0; column < columns; column++) {
        int32_t lows[MOST_ROWS], highs[MOST_ROWS];
        const rsd_ranges by_row = {lows, highs};
        rsd_clear_ranges(by_row, rows);
        kernel(by_row, in + column * run * r->input.unit_bytes,
               (rsd_value_runs){rsd_min(run, row - column * run), rows, row},
               &w->worker->prefetcher);
        int64_t group = first_group + column, left_in_block = block - y % block;
        for (int64_t i = 0; i < rows; i++) {
            take_in(w->ranges, group, lows[i], highs[i]);
            if (--left_in_block == 0) {
                group += columns;
                left_in_block = block;
            }
        }
    }
    return rows * row;
}

/* Each call of the kernel takes whole runs of a row, or else one piece of a run. */
void rsd_widen_ranges(const rsd_widening *w, const char *in, rsd_range elements)
{
    const rsd_recoder *r = w->recoder;
    const int64_t row = r->groups.extent[r->groups.rank - 1],
                  run = r->groups.block[r->groups.rank - 1];
    rsd_range_kernel *kernel = rsd_range_kernel_for(w->worker, r->dtype);
    for (int64_t at = elements.first; at < elements.end;) {
        const char *values = in + (at - elements.first) * r->input.unit_bytes;
        int64_t served = widen_by_blocks(w, values, at, elements.end);
        if (served == 0)
            served = widen_by_periods(w, values, at, elements.end);
        if (served == 0)
            served = widen_by_columns(w, values, at, elements.end);
        if (served > 0) {
            at += served;
            continue;
        }
        const int64_t column = at % row, left = rsd_min(row - column, elements.end - at);
        const int64_t length = rsd_min(run - column % run, left);
        const int64_t count = length == run ? left / run : 1;
        const int64_t group = rsd_group_of(&r->groups, at) - w->first_group;
        kernel((rsd_ranges){w->ranges.lows + group, w->ranges.highs + group}, values,
               (rsd_value_runs){length, count, length}, &w->worker->prefetcher);
        at += length * count;
    }
}
