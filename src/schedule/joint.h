/*
 * Boxes of a bundle that read one source in step can run as a single move. Rows of 3 bytes that are
 * reflected to 5 have three boxes, which would each visit every line. But all of a row's bytes come
 * from the offsets 1, 0, 1, 2, 1, so one spread with that stencil writes whole vectors of rows.
 * Its period is the row, however long the periods are by which the bundle is tiled.
 */
#ifndef RSD_SCHEDULE_JOINT_H
#define RSD_SCHEDULE_JOINT_H

#include "schedule/company.h"

/* Where that costs less, it gives one of the tasks a joint move, and the others in it no ops. */
void rsd_plan_joint_spreads(rsd_context *cx, const rsd_company *all, const rsd_bundle *bundle,
                            rsd_task *tasks);

#endif
