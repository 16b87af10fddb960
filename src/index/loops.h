/* A loop is a count and a stride for each operand. Lists of them have the innermost first. */
#ifndef RSD_INDEX_LOOPS_H
#define RSD_INDEX_LOOPS_H

#include "base/context.h"

enum {
    RSD_MAX_LOOPS = 64 /* each has a count of at least 2, and sizes end at 2^60 */
};

typedef struct rsd_loop {
    int64_t count;
    int64_t *stride;
} rsd_loop;

/* Sorts by the size of one operand's stride; equals keep their order. */
void rsd_sort_loops(rsd_loop *loops, int count, int operand);

/* The same as a list of positions. Loops along which the operand stands still come last. */
void rsd_order_loops(const rsd_loop *loops, int count, int operand, int *order);

/* Drops loops of one turn, and joins neighbours that act as one. Returns how many are left. */
int rsd_fuse_loops(rsd_loop *loops, int count, int operand_count);

static inline int64_t rsd_loops_size(const rsd_loop *loops, int count)
{
    int64_t size = 1;
    for (int i = 0; i < count; i++)
        size *= loops[i].count;
    return size;
}

/* Steps an odometer, moving each operand's offset. After the last turn it is back at the first. */
static inline bool rsd_advance(const rsd_loop *loops, int count, int64_t *index, int64_t *offset,
                               int operand_count)
{
    for (int i = 0; i < count; i++) {
        bool carries = ++index[i] == loops[i].count;
        int64_t turns = carries ? 1 - loops[i].count : 1;
        for (int s = 0; s < operand_count; s++)
            offset[s] += turns * loops[i].stride[s];
        if (!carries)
            return true;
        index[i] = 0;
    }
    return false;
}

/* Sets an odometer to its turn number `turn`, adding to the offsets. */
static inline void rsd_seek(const rsd_loop *loops, int count, int64_t turn, int64_t *index,
                            int64_t *offset, int operand_count)
{
    for (int i = 0; i < count; i++) {
        index[i] = turn == 0 ? 0 : turn % loops[i].count;
        turn = turn == 0 ? 0 : turn / loops[i].count;
        for (int s = 0; index[i] != 0 && s < operand_count; s++)
            offset[s] += index[i] * loops[i].stride[s];
    }
}

/* The addresses that loops reach in one operand, as equal runs. */
typedef struct rsd_footprint {
    int64_t start;  /* of the lowest run, from the first element */
    int64_t length; /* of a run */
    int count;
    int loops[RSD_MAX_LOOPS]; /* those that lead from run to run, by rising stride */
} rsd_footprint;

/* Runs that are at most `gap` apart count as one. */
void rsd_find_footprint(const rsd_loop *loops, int count, int operand, int64_t width, int64_t gap,
                        rsd_footprint *footprint);

/* The loops from run to run, upward, with their stride as the only operand's. */
int64_t rsd_footprint_loops(const rsd_footprint *footprint, const rsd_loop *loops, int operand,
                            rsd_loop *between, int64_t *strides);

/* Brings a longer loop to the front, until that is long enough or none is longer. */
void rsd_lengthen_inner_loop(rsd_loop *loops, int count, int64_t enough);

#endif
