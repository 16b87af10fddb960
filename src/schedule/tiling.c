#include "schedule/tiling.h"

#include "schedule/extents.h"
#include "schedule/stores.h"

/* Whether both sides share runs that one op can take straight from one to the other. */
static bool goes_run_by_run(const rsd_task *task)
{
    const rsd_box_traits *traits = &task->traits;
    const rsd_loop *run = task->tiled_loops;
    if (task->box.loop_count == 0 || traits->in_packed || traits->out_packed ||
        traits->parameter_mask != 0 || traits->tail.length > 0 ||
        (traits->gathered && traits->fused.count > 0))
        return false;
    if (run->stride[RSD_SOURCE] != traits->in_width ||
        run->stride[RSD_DESTINATION] != traits->out_width)
        return false;
    /* A tile then has a single run or whole ones, so none is cut too short to convert in place. */
    for (int i = 1; i < task->box.loop_count; i++) {
        const int64_t stride = rsd_abs(task->tiled_loops[i].stride[RSD_SOURCE]);
        if (stride != 0 && stride <= traits->in_width)
            return false;
        /* Values that repeat are converted, or picked one by one, just once, into scratch. */
        const bool is_dear = traits->fused.count > 0 || rsd_moves_index(traits->gathered, run);
        if (stride == 0 && is_dear && task->box.fill == 0)
            return false;
    }
    return traits->fused.count > 0 ? run->count >= RSD_BATCH
                                   : run->count * traits->out_width >= RSD_LANE;
}

/* Whether one op transposes rows of a lane or more, which do not crowd the first-level cache. */
static bool transposes_directly(const rsd_task *task)
{
    const rsd_box_traits *traits = &task->traits;
    const rsd_machine *machine = traits->machine;
    if (traits->fused.count > 0 || traits->in_packed || traits->out_packed || traits->gathered ||
        traits->tail.length > 0)
        return false;
    bool has_rows[2] = {false, false};
    for (int i = 0; i < task->box.loop_count; i++) {
        const rsd_loop *loop = &task->tiled_loops[i];
        for (int side = 0; side < 2; side++) {
            if (loop->stride[side] % machine->tuning->crowding_stride == 0)
                return false;
            has_rows[side] |= loop->stride[side] == traits->out_width &&
                              loop->count * traits->out_width >= RSD_LANE;
        }
    }
    return has_rows[0] && has_rows[1];
}

static int64_t tile_bytes_of(const rsd_tiler *t, const rsd_traffic *traffic)
{
    /* Only the transpositions of wide vectors work in swaths, which a larger tile needs. */
    const bool may_be_large = !traffic->prefetches && t->traits->machine->kernels->lanes > 1;
    if (!t->traits->uses_scratch)
        return may_be_large ? t->tuning->resident_tile_bytes : t->tuning->direct_tile_bytes;
    if (t->traits->hoped_bytes > 0)
        return t->traits->hoped_bytes;
    return traffic->stores != RSD_NEVER_BYPASS ? t->tuning->nontemporal_tile_bytes
                                               : t->tuning->tile_bytes;
}

static const int64_t *macrotile_of(rsd_context *cx, const rsd_tiler *t, const rsd_traffic *traffic,
                                   const rsd_extents *tile)
{
    const int percent = t->traits->stores == RSD_STORE_CACHED ? t->tuning->first_read_percent
                                                              : t->tuning->nontemporal_read_percent;
    const rsd_extents largest = rsd_macrotile_around(
        t, *tile, traffic->macrotile_bytes, rsd_share_of_page(t->traits->machine, percent));
    /* Macrotiles of even size make even parts. */
    int64_t *along = RSD_NEW(cx, int64_t, t->count);
    for (int i = 0; i < t->count; i++) {
        const int64_t macrotiles = rsd_ceil_div(t->loops[i].count, largest.along[i]);
        along[i] = rsd_round_up(rsd_ceil_div(t->loops[i].count, macrotiles), tile->along[i]);
    }
    return along;
}

void rsd_choose_tiling(rsd_context *cx, const rsd_traffic *traffic, rsd_task *task)
{
    const bool may_bypass = traffic->stores != RSD_NEVER_BYPASS;
    rsd_tiler t; /* Its sides are large, and a box that is one tile does not need them. */
    t.traits = &task->traits;
    t.tuning = task->traits.machine->tuning;
    t.count = task->box.loop_count;
    t.loops = task->tiled_loops;
    task->traits.uses_scratch =
        may_bypass || task->traits.crossing.stride != 0 ||
        !(goes_run_by_run(task) || (!traffic->prefetches && transposes_directly(task)));
    t.is_resident = !traffic->prefetches && !may_bypass;
    t.tile_bytes = tile_bytes_of(&t, traffic);

    int64_t *along = RSD_NEW(cx, int64_t, t.count);
    for (int i = 0; i < t.count; i++)
        along[i] = t.loops[i].count;
    task->tile = task->macrotile = along;
    if (task->box.indirection)
        task->macrotile = RSD_COPY(cx, int64_t, along, t.count);
    task->traits.stores = RSD_STORE_CACHED;
    if (!may_bypass && rsd_tile_fits(&t, along, t.tile_bytes))
        return;

    const rsd_extents least = rsd_least_tile(&t);
    rsd_extents tile = rsd_balanced_tile(&t, least, INT64_MAX);
    task->traits.stores = rsd_choose_stores(&t, traffic, &least, &tile);
    memcpy(along, tile.along, (size_t)t.count * sizeof *along);
    task->macrotile = macrotile_of(cx, &t, traffic, &tile);
}
