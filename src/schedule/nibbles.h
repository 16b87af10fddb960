/*
 * Packed 4-bit elements get a byte each while they are in a tile, so that every other op serves
 * them. A tile of the source is unpacked in long runs, with its short gaps, and what follows picks
 * the elements from those bytes. A tile of the destination is packed last.
 */
#ifndef RSD_SCHEDULE_NIBBLES_H
#define RSD_SCHEDULE_NIBBLES_H

#include "schedule/scratch.h"

/* How the source's tile lies once it is unpacked. It has no place yet. */
rsd_arrangement rsd_unpacked_in_scratch(const rsd_builder *b);

/* Appends the op that brings it there. */
void rsd_add_unpacking(rsd_builder *b, const rsd_arrangement *out);

/* Appends an RSD_OP_PACK or an RSD_OP_UNPACK of just the elements of a move. */
rsd_tile_op *rsd_add_nibble_op(rsd_builder *b, rsd_tile_op_kind kind, rsd_move_request *request,
                               rsd_site out, rsd_site in);

#endif
