/* Finds the boxes that fill a period of the destination together; bundles.h says what for. */
#ifndef RSD_SCHEDULE_COMPANY_H
#define RSD_SCHEDULE_COMPANY_H

#include "schedule/task.h"

/* What a box writes of one period. */
typedef struct rsd_share {
    int64_t bytes, end;
    bool has_whole_lines; /* if the period starts on one */
    bool has_short_runs;  /* of less than a line */
    bool is_narrow;       /* its runs are shorter than a lane, and several share a line */
} rsd_share;

/* Boxes that fill the same periods. */
typedef struct rsd_company {
    rsd_loop periods;
    int count;
    int members[RSD_MAX_BUNDLE];
    rsd_box boxes[RSD_MAX_BUNDLE]; /* those members, with the same loops over the periods */
    bool only_moves, keeps_pairs, has_whole_lines; /* all of them */
    bool converts, has_short_runs, is_narrow;      /* any of them */
} rsd_company;

/* Whether a box neither converts nor unpacks what it writes. */
bool rsd_box_only_moves(const rsd_box *box);

/* `start` is the address of the first period. */
rsd_share rsd_share_in(const rsd_box *box, int64_t start, int64_t period);

/* Lists the boxes that start within the first one's period. False unless they fill it together. */
bool rsd_find_company(rsd_context *cx, rsd_boxes boxes, int64_t period, rsd_company *c);

#endif
