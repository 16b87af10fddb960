/*
 * Two 4-bit elements that share a byte are a pair. A box that moves whole pairs from one packed
 * array to another needs no unpacking, and runs as a box of bytes.
 *
 * So does a transposition with even extents, once its squares of 2 x 2 are crossed. If two rows of
 * the source start with the bytes (a b) and (c d), crossing makes them (a c) and (b d). Those are
 * the first bytes of two rows of the destination, so what is left is a transposition of bytes.
 */
#ifndef RSD_SCHEDULE_PAIRS_H
#define RSD_SCHEDULE_PAIRS_H

#include "schedule/scratch.h"

/* Whether each pair that a box writes is one of the source's, or two zeros. */
bool rsd_keeps_pairs(const rsd_box *box);

/* Makes the task's box one of bytes, if it keeps or transposes pairs, and says so in its traits. */
void rsd_move_pairs_as_bytes(rsd_context *cx, rsd_task *task);

/* Appends the op that crosses a tile's squares. Both ends have their rows in the same order. */
void rsd_add_crossing(rsd_builder *b, const rsd_arrangement *out, const rsd_arrangement *in);

#endif
