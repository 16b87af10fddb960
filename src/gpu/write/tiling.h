/*
 * How a box is shared out. A block takes one tile, which is long on both sides' inner axes. If the
 * sides disagree, it reads the tile in the source's order into shared memory, and writes it from
 * there in the destination's; otherwise each thread writes what it has read.
 */
#ifndef RSG_WRITE_TILING_H
#define RSG_WRITE_TILING_H

#include "gpu/write/writer.h"

enum {
    RSG_WARP = 32,
    RSG_BANK = 4,       /* bytes */
    RSG_MAX_DIGITS = 16 /* a tile has at most 2^13 elements, and one axis may be split */
};

typedef struct rsg_axis {
    int64_t count;
    const int64_t *stride;
    int tile;
    int padding; /* indices after the last, which hold the tail's constant; the tile has all */
    int gap;     /* indices after the last that are read too, for the sake of vectors */
    int slot;    /* its stride in shared memory, in elements, before the skew */
} rsg_axis;

/* An element's number in a walk has a mixed radix, and its digits add up to the axes' indices. */
typedef struct rsg_digit {
    int axis, extent, scale;
} rsg_digit;

/* The order in which threads take a tile's elements, `lanes` at a time. */
typedef struct rsg_walk {
    int digit_count;
    rsg_digit digits[RSG_MAX_DIGITS];
    int size;
    int lanes;
    int access; /* bytes; less than an element's if these are not aligned */

    /* So that warps part between sectors, each `run` elements have `places` among the threads. */
    int run, places;
    int side;

    /*
     * Bytes at an odd pitch still move in words. If `shifts`, a run is a row, made of the first
     * `row_digits`, and its vectors start at its first aligned address. A second walk, with one
     * lane, takes what they leave at both ends of the row; its `ends_of` is their number of lanes.
     */
    bool shifts;
    int row_digits, ends_of;
} rsg_walk;

struct rsg_tiling {
    const rsd_box *box;
    int axis_count;
    rsg_axis axes[RSD_MAX_LOOPS + 1]; /* in the destination's order */
    int64_t blocks;

    /* By RSD_DESTINATION and RSD_SOURCE. */
    int width[2], alignment[2];
    bool packed[2];
    int order[2][RSD_MAX_LOOPS + 1]; /* the axes, innermost first */
    rsg_walk walk[2];

    /*
     * Shared memory has the order of the side `lead`, which takes it by vectors; the other takes it
     * by elements. `skew` unused elements follow each `period`, against bank conflicts.
     */
    bool staged;
    int lead, period, skew;
};

/* tiling.c: whether a box's tail can be written with it, as further indices along one axis. */
bool rsg_keeps_tail(const rsd_box *box);

/* Cuts off the end of a long row that alone would forbid vectors. False if there is none. */
bool rsg_peel_row_end(const rsg_request *request, rsd_context *cx, rsd_box *box, rsd_box *end);

/* False if a thread would have to write half of a byte. */
bool rsg_plan_tiling(const rsg_request *request, const rsd_box *box, rsd_context *cx,
                     rsg_tiling *t);

/* walks.c: each sets the walks of a tile that has its shape, or says that this way does not do. */
bool rsg_walk_directly(rsg_tiling *t);
bool rsg_walk_in_stages(rsg_tiling *t);

/* The second walk of one that shifts. */
rsg_walk rsg_walk_of_ends(const rsg_tiling *t, const rsg_walk *walk);

/* Whether a side's runs start or end inside sectors. */
bool rsg_is_ragged(const rsg_tiling *t, int side);

/*
 * banks.c: sets `period` and `skew`. Returns the share of extra passes that conflicts cost, or
 * `enough` if no skew does better than that.
 */
double rsg_choose_skew(rsg_tiling *t, double enough);

static inline int rsg_extent_in_tile(const rsg_axis *axis, int side)
{
    return axis->tile + (side == RSD_DESTINATION ? axis->padding : axis->gap);
}

static inline bool rsg_takes_tile_by_vectors(const rsg_tiling *t, int side)
{
    return side == t->lead && t->walk[side].row_digits == 0;
}

static inline int rsg_place_count(const rsg_walk *walk)
{
    return (int)rsd_ceil_div(walk->size, walk->run) * walk->places;
}

static inline int rsg_slot(const rsg_tiling *t, int position)
{
    return position + position / t->period * t->skew;
}

#endif
