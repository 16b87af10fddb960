/*
 * Prefetching at the pace of the work. One core reaches the speed of memory only if its requests
 * never pause, so every kernel asks for a few lines of the next macrotile as it goes.
 */
#ifndef RSD_KERNELS_PREFETCH_H
#define RSD_KERNELS_PREFETCH_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __GNUC__
#define RSD_INLINE static inline __attribute__((always_inline))
#define RSD_APART __attribute__((noinline))
#define RSD_PREFETCH(address, nearest)                                                             \
    ((nearest) ? __builtin_prefetch(address, 0, 3) : __builtin_prefetch(address, 0, 2))
#else
#define RSD_INLINE static inline
#define RSD_APART
#define RSD_PREFETCH(address, nearest) ((void)(address), (void)(nearest))
#endif

enum {
    RSD_LINE = 64,     /* bytes in a cache line */
    RSD_PACE = 256,    /* bytes of a kernel's work in one round */
    RSD_TURN = 1 << 12 /* the credit that pays for one turn of a sweep */
};

/*
 * Each turn asks for eight lines: at four places `step` apart, and `pair` past each. Four places
 * keep four of the hardware's own prefetchers running, which reads faster than address order does.
 */
typedef struct rsd_prefetch_pattern {
    int64_t offset, step, pair;
    int64_t hop; /* from turn to turn */
    int32_t turns;
    int32_t base;
} rsd_prefetch_pattern;

/* All zeros prefetches nothing. Addresses are integers, since a sweep may reach past a buffer. */
typedef struct rsd_prefetcher {
    int32_t credit, rate; /* what a round adds to it */
    int32_t turns;        /* left in the sweep */
    bool nearest;         /* lines go to the first-level cache, and not the second */
    uintptr_t line;
    const rsd_prefetch_pattern *pattern; /* the list ends with one of no turns */
    uintptr_t bases[2];
} rsd_prefetcher;

RSD_INLINE void rsd_start_pattern(rsd_prefetcher *prefetcher, const rsd_prefetch_pattern *pattern)
{
    prefetcher->pattern = pattern;
    prefetcher->turns = pattern->turns;
    prefetcher->line = prefetcher->bases[pattern->base] + (uintptr_t)pattern->offset;
}

RSD_INLINE void rsd_prefetch_four(uintptr_t line, uintptr_t step, bool nearest)
{
    RSD_PREFETCH((const void *)line, nearest);
    RSD_PREFETCH((const void *)(line + step), nearest);
    RSD_PREFETCH((const void *)(line + 2 * step), nearest);
    RSD_PREFETCH((const void *)(line + step + 2 * step), nearest);
}

RSD_INLINE void rsd_prefetch_turn(uintptr_t line, const rsd_prefetch_pattern *pattern, bool nearest)
{
    rsd_prefetch_four(line, (uintptr_t)pattern->step, nearest);
    rsd_prefetch_four(line + (uintptr_t)pattern->pair, (uintptr_t)pattern->step, nearest);
}

/*
 * A thousand copies of this would be a seventh of the library. GCC knows which registers a function
 * of the same file uses, so its callers keep their vectors. For that it needs their TARGET, where
 * that adds registers. Other compilers would spill them all.
 */
#if !defined(__GNUC__) || defined(__clang__)
#define RSD_ONCE_A_FILE RSD_INLINE
#elif defined(TARGET)
#define RSD_ONCE_A_FILE TARGET RSD_APART __attribute__((unused)) static
#else
#define RSD_ONCE_A_FILE RSD_APART __attribute__((unused)) static
#endif

RSD_ONCE_A_FILE void rsd_spend_credit(rsd_prefetcher *prefetcher)
{
    int32_t credit = prefetcher->credit;
    for (; credit >= RSD_TURN; credit -= RSD_TURN) {
        const rsd_prefetch_pattern *pattern = prefetcher->pattern;
        uintptr_t line = prefetcher->line;
        if (prefetcher->nearest)
            rsd_prefetch_turn(line, pattern, true);
        else
            rsd_prefetch_turn(line, pattern, false);
        prefetcher->line = line + (uintptr_t)pattern->hop;
        if (--prefetcher->turns != 0)
            continue;
        rsd_start_pattern(prefetcher, pattern + 1);
        if (prefetcher->turns == 0) {
            prefetcher->rate = 0;
            return;
        }
    }
    prefetcher->credit = credit;
}

/* One round. */
RSD_INLINE void rsd_prefetch_round(rsd_prefetcher *prefetcher)
{
    if (prefetcher->rate == 0)
        return;
    prefetcher->credit += prefetcher->rate;
    if (prefetcher->credit >= RSD_TURN)
        rsd_spend_credit(prefetcher);
}

/* Counts at most RSD_PACE bytes of work. `owed` starts at 0, so that a short call counts too. */
RSD_INLINE void rsd_pace(rsd_prefetcher *prefetcher, int64_t *owed, int64_t bytes)
{
    *owed -= bytes;
    if (*owed < 0) {
        *owed += RSD_PACE;
        rsd_prefetch_round(prefetcher);
    }
}

/* The same for any amount. */
RSD_INLINE void rsd_pace_all(rsd_prefetcher *prefetcher, int64_t *owed, int64_t bytes)
{
    if (prefetcher->rate == 0)
        return;
    for (*owed -= bytes; *owed < 0; *owed += RSD_PACE)
        rsd_prefetch_round(prefetcher);
}

/* The same out of line, so that a loop needs no registers for it. Returns what is then owed. */
RSD_ONCE_A_FILE int64_t rsd_pace_apart(rsd_prefetcher *prefetcher, int64_t owed, int bytes)
{
    rsd_pace_all(prefetcher, &owed, bytes);
    return owed;
}

#endif
