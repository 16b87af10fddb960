/*
 * Which elements of a dense array share a scale. Axes are joined where that changes no group, so
 * [4096, 4096] in blocks of [1, 32] is one axis in runs of 32.
 *
 * A stripe is the least run of the array that holds whole groups, and its groups are neighbours
 * too. [300, 500] in blocks of [128, 128] has three: two of 128 rows and one of 44, with 4 groups
 * each.
 *
 * A sheet is all the stripes along the axis that they divide, of which the last may be short.
 * [4, 300] in blocks of [1, 128] has 4 sheets, each with stripes of 128, 128 and 44 elements.
 */
#ifndef RSD_JOB_GROUPS_H
#define RSD_JOB_GROUPS_H

#include "job/parameters.h"

typedef struct rsd_groups {
    int rank; /* at least 1 */
    int64_t *extent, *block, *counts;
    int64_t count;

    int axis;          /* the first along which a group has several elements */
    int64_t inner;     /* the elements in one index of that axis */
    int64_t in_stripe; /* the groups in a stripe */
} rsd_groups;

rsd_groups rsd_find_groups(rsd_context *cx, rsd_shape tensor, const rsd_grid *grid);

/* Its first element. Past the last stripe, that is the array's end. */
static inline int64_t rsd_start_of_stripe(const rsd_groups *groups, int64_t stripe)
{
    const int axis = groups->axis;
    const int64_t outer = stripe / groups->counts[axis], within = stripe % groups->counts[axis];
    return (outer * groups->extent[axis] + within * groups->block[axis]) * groups->inner;
}

/* The group of the element at this row-major index. */
static inline int64_t rsd_group_of(const rsd_groups *groups, int64_t index)
{
    int64_t group = 0, stride = 1;
    for (int i = groups->rank - 1; i >= 0; i--) {
        group += index % groups->extent[i] / groups->block[i] * stride;
        index /= groups->extent[i];
        stride *= groups->counts[i];
    }
    return group;
}

#endif
