#include "schedule/stores.h"

#include "schedule/moves/crowding.h"

bool rsd_outgrows_caches(const rsd_machine *machine, int64_t bytes)
{
    return bytes > machine->processor.shared_cache * machine->tuning->nontemporal_percent / 100;
}

rsd_store_policy rsd_choose_store_policy(const rsd_machine *machine, restride_stores asked,
                                         int64_t bytes)
{
    switch (asked) {
    case RESTRIDE_STORES_STREAMING:
        return RSD_ALWAYS_BYPASS;
    case RESTRIDE_STORES_AUTO:
        return rsd_outgrows_caches(machine, bytes) ? RSD_BYPASS_IF_IT_PAYS : RSD_NEVER_BYPASS;
    case RESTRIDE_STORES_CACHED:
        break;
    }
    return RSD_NEVER_BYPASS;
}

static bool may_bypass(const rsd_machine *machine, const rsd_traffic *traffic, bool is_packed)
{
    return traffic->stores != RSD_NEVER_BYPASS && machine->kernels->copy_nontemporal && !is_packed;
}

bool rsd_bypasses_in_order(const rsd_machine *machine, const rsd_traffic *traffic,
                           const rsd_box *box)
{
    return may_bypass(machine, traffic, rsd_job_of(box->map)->destination->element.packed) &&
           (traffic->stores == RSD_ALWAYS_BYPASS || !machine->tuning->only_when_scattered);
}

static bool has_whole_lines(const rsd_tiler *t, const rsd_extents *tile)
{
    const int64_t run = rsd_run_bytes(t, tile, RSD_DESTINATION);
    bool whole = t->traits->starts_on_line && run % RSD_LINE == 0;
    for (int i = 0; i < t->count; i++) {
        const int64_t stride = rsd_abs(t->loops[i].stride[RSD_DESTINATION]);
        whole &= stride < run || stride % RSD_LINE == 0;
    }
    return whole;
}

/* The stride between the destination's rows that one run of the source goes to; or a line. */
static int64_t stride_of_rows(const rsd_tiler *t)
{
    for (int i = 0; i < t->count; i++) {
        const int64_t stride = t->loops[t->sides[RSD_SOURCE].order[i]].stride[RSD_DESTINATION];
        if (rsd_abs(stride) >= RSD_LINE)
            return stride;
    }
    return RSD_LINE;
}

/*
 * Reading gains most from long runs, and whole lines need no more than a pair at a time. That is,
 * unless they are pieced together from short runs of the source, which takes a few more.
 */
static rsd_extents narrow_tile(const rsd_tiler *t, const rsd_extents *least)
{
    const rsd_loop *inner = t->loops;
    const bool shares_run = t->count > 0 && inner->stride[RSD_SOURCE] == t->sides[RSD_SOURCE].width;
    const int64_t piece = shares_run ? inner->count * t->sides[RSD_DESTINATION].width : 0;
    const bool is_pieced = piece >= RSD_LANE && piece < RSD_LINE;
    if (is_pieced)
        return rsd_balanced_tile(t, *least, t->tuning->fair_run);
    const bool crowds = rsd_crowds_memory_channel(t->traits->machine, stride_of_rows(t));
    return rsd_balanced_tile(t, *least,
                             crowds ? t->tuning->memory_channel_run : t->tuning->short_span);
}

/* A detour needs the tile in scratch twice. */
static int64_t largest_tile_bytes(const rsd_tiler *t)
{
    if (t->count <= 2)
        return RSD_SCRATCH_BYTES;
    for (int side = 0; side < 2; side++) {
        if (t->loops[t->sides[side].order[0]].count * t->sides[side].width < RSD_LANE)
            return RSD_SCRATCH_BYTES / 2 - RSD_LINE;
    }
    return RSD_SCRATCH_BYTES;
}

/* The source's span grows to `read`, and then the destination's comes first. */
static rsd_extents long_tile(const rsd_tiler *t, rsd_extents e, int64_t read)
{
    const int64_t limit = largest_tile_bytes(t);
    while (rsd_span_bytes(t, &e, RSD_SOURCE) < read) {
        if (!rsd_grow_tile(t, &e, RSD_SOURCE, limit))
            break;
    }
    while (rsd_span_bytes(t, &e, RSD_DESTINATION) < t->tuning->long_run) {
        const bool is_fair = rsd_run_bytes(t, &e, RSD_DESTINATION) >= t->tuning->fair_run;
        rsd_extents wider = e;
        if (!rsd_grow_tile(t, &wider, RSD_DESTINATION, limit) ||
            (is_fair && rsd_is_crowded(t, &wider)))
            break;
        e = wider;
    }
    while (rsd_grow_tile(t, &e, RSD_SOURCE, t->tile_bytes))
        continue;
    return e;
}

/* The lines at the ragged ends of a run go through the cache, so the runs have to be long. */
static rsd_extents ragged_tile(const rsd_tiler *t, const rsd_extents *least,
                               const rsd_extents *balanced)
{
    const int64_t run = rsd_run_bytes(t, balanced, RSD_DESTINATION);
    if (run >= t->tuning->long_run || t->tuning->only_when_scattered)
        return *balanced;
    rsd_extents tile = long_tile(t, *least, RSD_LINE);
    if (rsd_run_bytes(t, &tile, RSD_DESTINATION) < t->tuning->fair_run)
        tile = long_tile(t, *least, RSD_LINE / 2);
    return rsd_run_bytes(t, &tile, RSD_DESTINATION) > run ? tile : *balanced;
}

static bool pays(const rsd_tiler *t, const rsd_traffic *traffic, const rsd_extents *tile,
                 rsd_store_mode mode)
{
    const int64_t run = rsd_run_bytes(t, tile, RSD_DESTINATION);
    if (mode == RSD_STORE_RAGGED && run < t->tuning->least_ragged_run)
        return false;
    if (!t->tuning->only_when_scattered)
        return true;
    const rsd_extents macrotile = rsd_macrotile_around(t, *tile, traffic->macrotile_bytes / 2, 0);
    return rsd_run_bytes(t, &macrotile, RSD_DESTINATION) < t->traits->machine->processor.page;
}

rsd_store_mode rsd_choose_stores(const rsd_tiler *t, const rsd_traffic *traffic,
                                 const rsd_extents *least, rsd_extents *tile)
{
    if (!may_bypass(t->traits->machine, traffic, t->traits->out_packed))
        return RSD_STORE_CACHED;
    rsd_extents own;
    if (has_whole_lines(t, tile)) {
        own = narrow_tile(t, least);
        own = has_whole_lines(t, &own) ? own : *tile;
    } else {
        own = ragged_tile(t, least, tile);
    }
    const rsd_store_mode mode = has_whole_lines(t, &own) ? RSD_STORE_LINES : RSD_STORE_RAGGED;
    if (traffic->stores != RSD_ALWAYS_BYPASS && !pays(t, traffic, &own, mode))
        return RSD_STORE_CACHED;
    *tile = own;
    return mode;
}

bool rsd_stage_can_bypass(const rsd_box_traits *traits, int64_t length)
{
    const rsd_stage *stage = traits->fused.stages[traits->fused.count - 1];
    const rsd_routine *routine = &stage->routine;
    return traits->stores == RSD_STORE_LINES &&
           traits->machine->kernels->arithmetic->stores_past_cache && !stage->audit &&
           routine->count > 0 &&
           rsd_kernel_infos[routine->calls[routine->count - 1].kernel].can_bypass_cache &&
           length * traits->out_width % RSD_LINE == 0;
}
