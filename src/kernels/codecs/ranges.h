/*
 * For each instruction set: the ranges of groups, and their scales. The compiler vectorizes them.
 */

enum {
    COLUMNS_AT_ONCE = 32,
    RUNS_AT_ONCE = 8 /* few enough for the hardware to read ahead in each */
};

/* The ends of a few columns stay in registers on the way down some runs. */
#define DEFINE_COLUMNS(bits)                                                                       \
    RSD_INLINE int##bits##_t key##bits(const char *in, int64_t i)                                  \
    {                                                                                              \
        int##bits##_t code;                                                                        \
        memcpy(&code, in + i * (int64_t)sizeof code, sizeof code);                                 \
        return (int##bits##_t)(code ^ (code >> ((bits)-1) & INT##bits##_MAX));                     \
    }                                                                                              \
    TARGET RSD_INLINE void widen_columns##bits(int32_t *restrict lows, int32_t *restrict highs,    \
                                               const char *restrict in, rsd_value_runs runs)       \
    {                                                                                              \
        int##bits##_t low[COLUMNS_AT_ONCE], high[COLUMNS_AT_ONCE];                                 \
        ROLLED                                                                                     \
        for (int i = 0; i < runs.length; i++)                                                      \
            low[i] = high[i] = key##bits(in, i);                                                   \
        for (int64_t run = 1; run < runs.count; run++) {                                           \
            ROLLED                                                                                 \
            for (int i = 0; i < runs.length; i++) {                                                \
                const int##bits##_t key = key##bits(in, run * runs.step + i);                      \
                low[i] = (int##bits##_t)(key < low[i] ? key : low[i]);                             \
                high[i] = (int##bits##_t)(key > high[i] ? key : high[i]);                          \
            }                                                                                      \
        }                                                                                          \
        ROLLED                                                                                     \
        for (int i = 0; i < runs.length; i++) {                                                    \
            lows[i] = low[i] < lows[i] ? low[i] : lows[i];                                         \
            highs[i] = high[i] > highs[i] ? high[i] : highs[i];                                    \
        }                                                                                          \
    }                                                                                              \
    TARGET RSD_APART static void columns##bits(rsd_ranges r, const char *in, rsd_value_runs runs,  \
                                               rsd_prefetcher *prefetcher)                         \
    {                                                                                              \
        const int64_t width = (bits) / 8;                                                          \
        if (runs.length < COLUMNS_AT_ONCE) {                                                       \
            widen_columns##bits(r.lows, r.highs, in, runs);                                        \
            return;                                                                                \
        }                                                                                          \
        int64_t owed = 0;                                                                          \
        for (int64_t top = 0; top < runs.count; top += RUNS_AT_ONCE) {                             \
            const rsd_value_runs some = {COLUMNS_AT_ONCE, rsd_min(runs.count - top, RUNS_AT_ONCE), \
                                         runs.step};                                               \
            FOR_PIECES (at, COLUMNS_AT_ONCE, runs.length) {                                        \
                widen_columns##bits(r.lows + at, r.highs + at,                                     \
                                    in + (top * runs.step + at) * width, some);                    \
                rsd_pace_all(prefetcher, &owed,                                                    \
                             some.count *COLUMNS_AT_ONCE *RSD_PACE / RSD_BATCH);                   \
            }                                                                                      \
        }                                                                                          \
    }

DEFINE_COLUMNS(16)
DEFINE_COLUMNS(32)

/* Runs of 2 to 4 get a constant length, so that the compiler takes several in one vector. */
#define DEFINE_RANGES(bits)                                                                        \
    TARGET RSD_INLINE void widen##bits(int32_t *restrict lows, int32_t *restrict highs,            \
                                       const char *restrict in, rsd_value_runs runs)               \
    {                                                                                              \
        for (int64_t run = 0; run < runs.count; run++) {                                           \
            int##bits##_t low = INT##bits##_MAX, high = INT##bits##_MIN;                           \
            for (int64_t i = 0; i < runs.length; i++) {                                            \
                const int##bits##_t key = key##bits(in, run * runs.step + i);                      \
                low = (int##bits##_t)(key < low ? key : low);                                      \
                high = (int##bits##_t)(key > high ? key : high);                                   \
            }                                                                                      \
            lows[run] = low < lows[run] ? low : lows[run];                                         \
            highs[run] = high > highs[run] ? high : highs[run];                                    \
        }                                                                                          \
    }                                                                                              \
    TARGET static void range##bits(rsd_ranges r, const char *in, rsd_value_runs runs,              \
                                   rsd_prefetcher *prefetcher)                                     \
    {                                                                                              \
        if (runs.length == 1 && runs.step == 1)                                                    \
            columns##bits(r, in, (rsd_value_runs){runs.count, 1, 0}, prefetcher);                  \
        else if (runs.length == 2 && runs.step == 2)                                               \
            widen##bits(r.lows, r.highs, in, (rsd_value_runs){2, runs.count, 2});                  \
        else if (runs.length == 3 && runs.step == 3)                                               \
            widen##bits(r.lows, r.highs, in, (rsd_value_runs){3, runs.count, 3});                  \
        else if (runs.length == 4 && runs.step == 4)                                               \
            widen##bits(r.lows, r.highs, in, (rsd_value_runs){4, runs.count, 4});                  \
        else if (!widen_by_vectors(r, in, runs, prefetcher, (bits) / 8))                           \
            widen##bits(r.lows, r.highs, in, runs);                                                \
    }

/* An instruction set may do longer runs by hand, and says whether it has. */
#ifndef HAS_VECTOR_RANGES
#define widen_by_vectors(r, in, runs, prefetcher, width) ((void)(prefetcher), false)
#endif

DEFINE_RANGES(16)
DEFINE_RANGES(32)

RSD_INLINE float value_of_key(int32_t key, restride_dtype dtype)
{
    const uint32_t bits =
        (uint32_t)(key ^ (key >> 31 & (dtype == RESTRIDE_F32 ? INT32_MAX : INT16_MAX)));
    if (dtype == RESTRIDE_F16)
        return decode(bits & UINT16_MAX, HALF_FORMAT);
    return float_of(dtype == RESTRIDE_F32 ? bits : bits << 16);
}

/* A group without elements has the range 0 to 0. */
TARGET RSD_INLINE void values_of_keys(float *restrict minima, float *restrict maxima, rsd_ranges r,
                                      int64_t count, restride_dtype dtype)
{
    for (int64_t g = 0; g < count; g++) {
        const int32_t unless_empty = r.lows[g] > r.highs[g] ? 0 : -1;
        minima[g] = value_of_key(r.lows[g] & unless_empty, dtype);
        maxima[g] = value_of_key(r.highs[g] & unless_empty, dtype);
    }
}

TARGET RSD_INLINE bool scale_groups(float *restrict scales, float *restrict zeros,
                                    const float *restrict minima, const float *restrict maxima,
                                    int64_t count, rsd_scale_rule rule, bool is_symmetric)
{
    int misfits = 0;
    for (int64_t g = 0; g < count; g++) {
        const float low = minima[g] < 0 ? minima[g] : 0, high = maxima[g] > 0 ? maxima[g] : 0;
        const float amax = -low > high ? -low : high;
        float scale =
            is_symmetric ? amax / rule.largest : (high - low) / (rule.largest - rule.least);
        const int fits =
            (fabsf(minima[g]) < INFINITY) & (fabsf(maxima[g]) < INFINITY) & (scale < INFINITY);
        scale = (fits & (scale > 0)) ? scale : 1;
        misfits |= !fits;
        scales[g] = scale;
        const float zero = clamp_float(rule.least - low / scale, rule.least, rule.largest);
        zeros[g] = is_symmetric ? 0 : (zero + ROUNDER) - ROUNDER;
    }
    return misfits == 0;
}

TARGET static bool find_scales(float *const figures[RSD_GROUP_FIGURES], rsd_ranges ranges,
                               int64_t count, const rsd_scale_rule *rule)
{
    float *scales = figures[RSD_GROUP_SCALE], *zeros = figures[RSD_GROUP_ZERO_POINT];
    float *minima = figures[RSD_GROUP_MINIMUM], *maxima = figures[RSD_GROUP_MAXIMUM];
    if (rule->dtype == RESTRIDE_F16)
        values_of_keys(minima, maxima, ranges, count, RESTRIDE_F16);
    else if (rule->dtype == RESTRIDE_BF16)
        values_of_keys(minima, maxima, ranges, count, RESTRIDE_BF16);
    else
        values_of_keys(minima, maxima, ranges, count, RESTRIDE_F32);
    if (rule->is_symmetric)
        return scale_groups(scales, zeros, minima, maxima, count, *rule, true);
    return scale_groups(scales, zeros, minima, maxima, count, *rule, false);
}
