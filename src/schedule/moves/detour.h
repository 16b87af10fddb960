/*
 * A detour is two cheap moves through scratch in place of one dear one. Rotating an RGB picture has
 * the loops (3: in 1, out 1), (W: in 3, out 3H) and (H: in 3W, out 3), and no kernel fills its
 * vectors from runs of three bytes. A shuffle into planes and a transposition back do.
 */
#ifndef RSD_SCHEDULE_MOVES_DETOUR_H
#define RSD_SCHEDULE_MOVES_DETOUR_H

#include "schedule/moves/move.h"

/* Whether two moves cost under `tenths` of this one. If so, it gives the strides between them. */
bool rsd_find_detour(const rsd_move_request *m, int tenths, int64_t *strides);

#endif
