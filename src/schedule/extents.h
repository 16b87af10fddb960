/*
 * Measures and grows the extents of a tile or a macrotile along a box's loops. They grow by
 * doubling the span that they cover on one side, along that side's loops from the innermost, so
 * several small axes make one long run.
 */
#ifndef RSD_SCHEDULE_EXTENTS_H
#define RSD_SCHEDULE_EXTENTS_H

#include "schedule/task.h"

/* The destination or the source, as a tile sees it. */
typedef struct rsd_side {
    int width;
    int shift;                /* from addresses to bytes */
    int order[RSD_MAX_LOOPS]; /* the loops, by this side's strides */
} rsd_side;

typedef struct rsd_tiler {
    const rsd_box_traits *traits;
    const rsd_tuning *tuning;
    int count;
    const rsd_loop *loops;
    rsd_side sides[2];
    int64_t tile_bytes;
    bool is_resident; /* the plan stays in the caches, and is not prefetched */
} rsd_tiler;

typedef struct rsd_extents {
    int64_t along[RSD_MAX_LOOPS];
    int64_t span[2]; /* by side, in addresses; INT64_MAX once that side is covered whole */
} rsd_extents;

/* Whether a tile has at most `limit` bytes on its wider side, and all it needs fits in scratch. */
bool rsd_tile_fits(const rsd_tiler *t, const int64_t *along, int64_t limit);

/* Sets the tiler's sides, and returns the smallest tile. The rest of these need that done. */
rsd_extents rsd_least_tile(rsd_tiler *t);

static inline int64_t rsd_span_bytes(const rsd_tiler *t, const rsd_extents *e, int side)
{
    return e->span[side] >> t->sides[side].shift;
}

/* The bytes of one of a side's runs. The source's may have gaps of up to a line. */
int64_t rsd_run_bytes(const rsd_tiler *t, const rsd_extents *e, int side);

/*
 * Whether the source's rows lie on the same sets of the second-level cache, and evict each other.
 */
bool rsd_is_crowded(const rsd_tiler *t, const rsd_extents *e);

/* Doubles a tile's span on one side, if it then still fits. */
bool rsd_grow_tile(const rsd_tiler *t, rsd_extents *e, int side, int64_t limit);

/* Grows both sides alike, until the destination's span is `enough` bytes, and then the source's. */
rsd_extents rsd_balanced_tile(const rsd_tiler *t, rsd_extents e, int64_t enough);

/* The source's span grows to `first_read`, and from there both sides take turns. */
rsd_extents rsd_macrotile_around(const rsd_tiler *t, rsd_extents e, int64_t limit,
                                 int64_t first_read);

#endif
