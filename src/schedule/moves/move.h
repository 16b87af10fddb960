/*
 * A move takes the elements of a tile from one arrangement in memory to another, in calls of one
 * kernel. It knows their width, and not their type.
 *
 * Each strategy looks at the loops and proposes a kernel with a cost, roughly in cycles, and the
 * cheapest wins:
 *
 *   copy       runs that both sides share; one of 2, 4 or 8 bytes first becomes a wider element
 *   broadcast  a run that repeats one element
 *   transpose  rows of 16 bytes or more on both sides
 *   weave      up to 14 long rows whose elements take turns on the other side
 *   spread     vectors of output that each take their bytes from a few lanes, by masks
 *   shuffle    anything else that is narrow, by masks too
 *
 * For example, 64 RGB pixels into three planes are the loops (64: in 3, out 1) and (3: in 1, out
 * 64). A copy would take 192 runs of one byte, and costs 384. No transposition has rows as short as
 * 3 bytes, but for the scalar one. A shuffle loads 48 bytes and stores 16 to each plane, and wins.
 */
#ifndef RSD_SCHEDULE_MOVES_MOVE_H
#define RSD_SCHEDULE_MOVES_MOVE_H

#include "base/text.h"
#include "index/box.h"
#include "schedule/machine/machine.h"

/* Within a move, the first two operands are its own two ends. */
enum {
    RSD_OUT = RSD_DESTINATION,
    RSD_IN = RSD_SOURCE
};

/*
 * How a box's results reach memory. schedule/stores.h decides it, and a kernel does as it is told.
 */
typedef enum rsd_store_mode {
    RSD_STORE_CACHED,
    RSD_STORE_RAGGED, /* non-temporal, in runs that may start or end within a line */
    RSD_STORE_LINES   /* non-temporal, in runs of whole lines */
} rsd_store_mode;

/*
 * Output that a move does not write may still be its thread's own, so that it can be read and
 * stored again unchanged. This goes for the gaps, and for so many bytes at each end.
 */
typedef struct rsd_surroundings {
    bool are_owned;
    int64_t before, after;
} rsd_surroundings;

enum {
    RSD_LONGEST_STENCIL = 256
};

/* Some bytes of output, and for each its offset in the input, or else rsd_fixed_byte. */
typedef struct rsd_stencil {
    int64_t size;
    int64_t from[RSD_LONGEST_STENCIL];
} rsd_stencil;

/* The 256 largest offsets stand for the constant bytes, and this one for 0. */
#define RSD_FIXED_ZERO (INT64_MAX - UINT8_MAX)

static inline int64_t rsd_fixed_byte(char value)
{
    return RSD_FIXED_ZERO + (uint8_t)value;
}

/* The offsets that it reads, of which 0 is one. */
static inline rsd_range rsd_span_of_stencil(const rsd_stencil *stencil)
{
    rsd_range span = {0, 1};
    for (const int64_t *from = stencil->from; from < stencil->from + stencil->size; from++) {
        if (*from < RSD_FIXED_ZERO)
            span = (rsd_range){rsd_min(span.first, *from), rsd_max(span.end, *from + 1)};
    }
    return span;
}

typedef struct rsd_move_request {
    const rsd_machine *machine;
    int count;
    rsd_loop *loops; /* with the operands RSD_OUT and RSD_IN */
    int width;

    /* Padding to write after each run of output, if the kernel can. */
    rsd_tail tail;
    const char *tail_value;
    int tail_width;

    const rsd_stencil *stencil; /* what each turn writes in place of an element; or NULL */
    rsd_surroundings surroundings;
    rsd_store_mode stores;
    bool any_copy_will_do; /* even one whose non-temporal stores leave lines unfinished */
    bool only_copies;      /* no other strategy is asked */
    bool out_is_cached;    /* so it takes its stores in any order, and the input's order decides */
} rsd_move_request;

typedef struct rsd_move rsd_move;

/* Calls of one kernel, with `loops` around them. */
struct rsd_move {
    const char *name;
    rsd_move_kernel *kernel; /* unused if one end is packed */
    int64_t n[RSD_MOVE_LOOPS];
    rsd_move_args args;
    int loop_count;
    const rsd_loop *loops;
    bool writes_tail;
    void (*describe)(rsd_writer *out, const rsd_move *move); /* adds to the name; or NULL */
};

#endif
