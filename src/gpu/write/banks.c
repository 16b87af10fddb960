/*
 * Finds a tile's skew by playing its accesses through a model of shared memory: 32 banks of 4
 * bytes, of which each gives one word a pass.
 */
#include "gpu/write/tiling.h"

#include <math.h>

enum {
    BANKS = 32,
    WARPS_PLAYED = 12, /* of each walk, spread over the tile */
    MOST_ACCESSES = WARPS_PLAYED * (RSG_BANK + RSG_VECTOR),
    MOST_SKEWED_BYTES = 24 << 10
};

/* One instruction of a warp. A position is -1 for a thread that takes no part. */
typedef struct access {
    int bytes;
    int16_t position[RSG_WARP];
} access;

/* Of an element in the box's first tile. */
static int64_t address_of(const rsg_tiling *t, const rsg_walk *walk, int element)
{
    int64_t address = t->box->start[walk->side];
    for (const rsg_digit *d = walk->digits; d < walk->digits + walk->digit_count; d++) {
        address += element % d->extent * d->scale * t->axes[d->axis].stride[walk->side];
        element /= d->extent;
    }
    return address;
}

static int position_of(const rsg_tiling *t, const rsg_walk *walk, int place)
{
    int start = place / walk->places * walk->run, position = 0, padded_index = 0, real = 1;
    int step = place % walk->places, reach = step + 1;
    if (walk->shifts && start < walk->size) {
        int head = (int)(-address_of(t, walk, start) / t->width[walk->side] & (walk->lanes - 1));
        reach = (step / walk->lanes + 1) * walk->lanes + head;
        step += head;
    }
    int element = start + step;
    if (reach > walk->run || element >= walk->size)
        return -1;
    for (const rsg_digit *d = walk->digits; d < walk->digits + walk->digit_count; d++) {
        const rsg_axis *axis = &t->axes[d->axis];
        int index = element % d->extent * d->scale;
        element /= d->extent;
        position += index * axis->slot;
        if (axis->padding > 0) {
            padded_index += index;
            real = axis->tile;
        }
    }
    return padded_index < real ? position : -1;
}

static int list_accesses(const rsg_tiling *t, access *list)
{
    int count = 0;
    for (int side = 0; side < 2; side++) {
        const rsg_walk *walk = &t->walk[side];
        int warps = (int)rsd_ceil_div(rsg_place_count(walk), RSG_WARP * walk->lanes);
        int played = (int)rsd_min(warps, WARPS_PLAYED);
        int at_once = rsg_takes_tile_by_vectors(t, side) ? walk->lanes : 1;
        for (int i = 0; i < played * walk->lanes; i += at_once, count++) {
            int warp = i / walk->lanes * warps / played, lane = i % walk->lanes;
            list[count].bytes = at_once * t->width[RSD_SOURCE];
            for (int thread = 0; thread < RSG_WARP; thread++)
                list[count].position[thread] =
                    (int16_t)position_of(t, walk, (warp * RSG_WARP + thread) * walk->lanes + lane);
        }
    }
    return count;
}

/* Threads that take `bytes` each are served in groups that could fill all banks. */
static int group_size(const access *a)
{
    return RSG_WARP / (int)rsd_max(a->bytes / RSG_BANK, 1);
}

static int extra_passes(const rsg_tiling *t, const access *a)
{
    int extra = 0;
    for (int first = 0; first < RSG_WARP; first += group_size(a)) {
        int words[BANKS][RSG_WARP], depth[BANKS] = {0}, deepest = 1;
        for (int thread = first; thread < first + group_size(a); thread++) {
            if (a->position[thread] < 0)
                continue;
            int word = rsg_slot(t, a->position[thread]) * t->width[RSD_SOURCE] / RSG_BANK;
            int bank = word % BANKS, seen = 0;
            while (seen < depth[bank] && words[bank][seen] != word)
                seen++;
            words[bank][seen] = word;
            depth[bank] += seen == depth[bank];
            deepest = (int)rsd_max(deepest, depth[bank]);
        }
        extra += deepest - 1;
    }
    return extra;
}

typedef struct search {
    const access *list;
    int count;
    int least, period, skew;
} search;

static void try_skew(rsg_tiling *t, search *s, int period, int skew)
{
    t->period = period;
    t->skew = skew;
    if (rsg_slot(t, t->walk[RSD_SOURCE].size) * t->width[RSD_SOURCE] > MOST_SKEWED_BYTES)
        return;
    int extra = 0;
    for (int i = 0; i < s->count && extra < s->least; i++)
        extra += extra_passes(t, &s->list[i]);
    if (extra < s->least)
        *s = (search){s->list, s->count, extra, period, skew};
}

double rsg_choose_skew(rsg_tiling *t, double enough)
{
    access list[MOST_ACCESSES];
    const rsg_walk *lead = &t->walk[t->lead];
    int width = t->width[RSD_SOURCE];
    int step = lead->shifts ? 1 : (int)rsd_max(lead->lanes, RSG_BANK / width);
    int count = list_accesses(t, list), passes = 0;
    for (int i = 0; i < count; i++)
        passes += RSG_WARP / group_size(&list[i]);
    const int too_many = (int)ceil(enough * passes);
    search s = {list, count, too_many, 1, 0};
    try_skew(t, &s, 1, 0);
    for (int skew = step; skew * width < BANKS * RSG_BANK; skew += step) {
        for (const rsg_digit *d = lead->digits; d < lead->digits + lead->digit_count; d++) {
            for (int rows = 1; rows < d->extent && s.least > 0; rows *= 2) {
                int period = rows * t->axes[d->axis].slot;
                if (lead->shifts || period % lead->lanes == 0)
                    try_skew(t, &s, period, skew);
            }
        }
    }
    t->period = s.period;
    t->skew = s.skew;
    return s.least < too_many ? (double)s.least / passes : enough;
}
