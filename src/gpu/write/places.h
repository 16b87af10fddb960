/*
 * Writes the loops and the index arithmetic by which a thread finds its elements of a tile. The
 * code's names: `o2` is the tile's origin on axis 2, and `i2` a thread's index from there; `j2` is
 * a lane's. `from`, `to` and `p3` are the operands' addresses at the origin.
 */
#ifndef RSG_WRITE_PLACES_H
#define RSG_WRITE_PLACES_H

#include "gpu/write/tiling.h"

typedef struct rsg_box_writer {
    rsg_writer *w;
    rsd_context *cx;
    rsg_code *code;
    const rsg_tiling *t;
} rsg_box_writer;

/* An element's index on each axis; "" where it is always 0. */
typedef struct rsg_indices {
    const char *of[RSD_MAX_LOOPS + 1];
} rsg_indices;

void rsg_write_origin(const rsg_box_writer *b);
const char *rsg_address_of(const rsg_box_writer *b, const rsg_indices *at, int operand);

void rsg_open_loop(const rsg_box_writer *b, const char *name, int count);

/* The vectors that a thread takes. */
int rsg_turns_of(const rsg_walk *walk);

/* Opens the loop over a thread's vectors, which skips those that lie beyond the box. */
rsg_indices rsg_open_turns(const rsg_box_writer *b, const rsg_walk *walk);

/* The indices of element `lane` in the vector that starts `at`. */
rsg_indices rsg_write_lane_indices(const rsg_box_writer *b, const rsg_walk *walk, rsg_indices at);

#endif
