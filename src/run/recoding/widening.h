/* Widens the ranges of groups to take in their values, by whichever kernel suits their shape. */
#ifndef RSD_RUN_RECODING_WIDENING_H
#define RSD_RUN_RECODING_WIDENING_H

#include "run/recoding/values.h"

typedef struct rsd_widening {
    rsd_worker *worker;
    const rsd_recoder *recoder;
    rsd_ranges ranges;
    int64_t first_group; /* the one that the first range belongs to */
} rsd_widening;

/* A range that has taken in nothing yet ends before it starts. */
static inline void rsd_clear_ranges(rsd_ranges ranges, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        ranges.lows[i] = INT32_MAX;
        ranges.highs[i] = INT32_MIN;
    }
}

/* `in` holds these elements of the recoder's input. */
void rsd_widen_ranges(const rsd_widening *w, const char *in, rsd_range elements);

#endif
