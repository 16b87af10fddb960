/* Has the strategies compete for a move. */
#ifndef RSD_SCHEDULE_MOVES_CHOOSE_H
#define RSD_SCHEDULE_MOVES_CHOOSE_H

#include "schedule/moves/move.h"

/*
 * False if it is to store past the cache, and no kernel does that well. This and rsd_move_cost may
 * rearrange the request's loops.
 */
bool rsd_plan_move(rsd_context *cx, rsd_move_request *request, rsd_move *move);

/* For a request with a stencil. False unless a spread does it for less than `most`. */
bool rsd_plan_stencil(rsd_context *cx, rsd_move_request *request, int64_t most, rsd_move *move);

/* Sorts the loops by the output's strides, and fuses them. */
void rsd_put_in_order(rsd_move_request *m);

/* A copy, whatever it costs. The loops are in order, as a box's are, and stay as they are. */
void rsd_plan_copy(rsd_context *cx, const rsd_move_request *request, rsd_move *move);

int64_t rsd_move_cost(rsd_move_request request);

#endif
