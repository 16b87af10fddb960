#include "schedule/bundles.h"

#include "schedule/company.h"
#include "schedule/fuse.h"
#include "schedule/joint.h"
#include "schedule/pipeline.h"
#include "schedule/prefetch.h"
#include "schedule/scratch.h"
#include "schedule/stores.h"
#include "schedule/traits.h"

static bool gains(const rsd_company *c, const rsd_bundle *bundle, const rsd_traffic *traffic)
{
    /* Narrow boxes merge whole vectors. */
    if (c->is_narrow)
        return true;
    /* Conversions need larger tiles than a bundle has, and pairs need no packing. */
    if (c->converts || c->keeps_pairs)
        return false;
    /* Short runs are packed without sharing bytes. */
    if (bundle->packs && c->has_short_runs)
        return true;
    if (!c->only_moves)
        return false;
    if (bundle->streams)
        return true;
    /* Within the cache, only a box with short runs fetches many lines for little. */
    return traffic->stays_in_own_cache && c->has_short_runs;
}

/* A packed destination is staged with a byte for each element, so its addresses count those. */
static void start_member(rsd_context *cx, const rsd_machine *machine, const rsd_box *box,
                         int64_t start, int64_t period, rsd_task *task)
{
    const rsd_job *job = rsd_job_of(box->map);
    const int first = job->fills[box->fill].stage;
    const rsd_fused_stages fused =
        first < job->stage_count
            ? rsd_fuse_stages(cx, job->stages + first, job->stage_count - first)
            : (rsd_fused_stages){0, NULL};
    *task =
        (rsd_task){*box, rsd_find_traits(machine, box, fused), box->loops, .tiles_in_macrotile = 1};
    task->traits.out_packed = false;
    task->traits.uses_scratch = true;
    task->traits.surroundings = (rsd_surroundings){true, box->start[RSD_DESTINATION] - start,
                                                   period - rsd_share_in(box, start, period).end};
}

/* Gives a member tiles of this many periods. False if they do not fit in scratch. */
static bool size_tiles(rsd_context *cx, int64_t period, int64_t each, bool is_staged,
                       rsd_task *task)
{
    const rsd_box *box = &task->box;
    const int inner = rsd_loops_within(box, period);
    int64_t *extents = RSD_NEW(cx, int64_t, box->loop_count);
    for (int i = 0; i < box->loop_count; i++)
        extents[i] = i < inner ? box->loops[i].count : 1;
    extents[inner] = each;
    task->tile = task->macrotile = extents;
    if (is_staged)
        task->traits.staged_bytes = (int32_t)rsd_round_up(each * period, RSD_LINE) + RSD_LINE;

    /* A narrow box may take a detour. */
    const rsd_share own = rsd_share_in(box, box->start[RSD_DESTINATION], period);
    const int64_t elements = rsd_loops_size(box->loops, inner) * each;
    return (rsd_box_only_moves(box) && !own.is_narrow) ||
           rsd_scratch_needed(&task->traits, box->loops, extents, box->loop_count, elements) <=
               RSD_SCRATCH_BYTES;
}

/* How many periods a tile has; or 0 if not even one fits. */
static int64_t choose_tiles(rsd_context *cx, const rsd_company *c, bool is_staged, rsd_task *tasks)
{
    const int64_t period = c->periods.stride[RSD_DESTINATION];
    const int64_t most = rsd_max(tasks->traits.machine->tuning->bundled_tile_bytes / period, 1);
    for (int64_t each = rsd_min(most, c->periods.count); each > 0; each /= 2) {
        bool fits = true;
        for (int i = 0; fits && i < c->count; i++)
            fits = size_tiles(cx, period, each, is_staged, &tasks[i]);
        if (fits)
            return each;
    }
    return 0;
}

/* For a tile of this many periods. */
static rsd_pipeline plan_periods(rsd_context *cx, const rsd_task *task, int inner, int64_t count)
{
    rsd_loop *loops = RSD_COPY(cx, rsd_loop, task->box.loops, inner + 1);
    loops[inner].count = count;
    const rsd_pipeline pipeline =
        rsd_plan_pipeline(cx, &task->traits, loops, count > 1 ? inner + 1 : inner);
    if (pipeline.outgrows_scratch)
        rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                 "a bundle outgrows its scratch; this is a fault in Restride");
    return pipeline;
}

/* Each of its macrotiles is one tile, and they are counted alike in all the tasks of a bundle. */
static void plan_member(rsd_context *cx, int64_t period, int64_t each, rsd_task *task)
{
    const rsd_box *box = &task->box;
    const int inner = rsd_loops_within(box, period), operands = box->map->operand_count;
    const rsd_loop all = box->loops[inner];
    task->macrotile_loop_count = box->loop_count - inner;
    task->macrotile_loops = RSD_COPY(cx, rsd_loop, &box->loops[inner], task->macrotile_loop_count);
    *task->macrotile_loops =
        (rsd_loop){rsd_ceil_div(all.count, each), RSD_NEW(cx, int64_t, operands)};
    for (int s = 0; s < operands; s++)
        task->macrotile_loops->stride[s] = all.stride[s] * each;
    task->macrotile_count = rsd_loops_size(task->macrotile_loops, task->macrotile_loop_count);
    task->pipelines[0] = task->pipelines[1] = plan_periods(cx, task, inner, each);
    if (all.count % each != 0)
        task->pipelines[1] = plan_periods(cx, task, inner, all.count % each);
}

/* What a task's tile reads, if that is one run that skips no line. */
static rsd_prefetch_pattern read_of(const rsd_task *task)
{
    rsd_loop loops[RSD_MAX_LOOPS];
    for (int i = 0; i < task->box.loop_count; i++)
        loops[i] = (rsd_loop){task->tile[i], task->box.loops[i].stride};
    rsd_footprint runs;
    rsd_find_footprint(loops, task->box.loop_count, RSD_SOURCE, task->traits.in_width, RSD_LINE - 1,
                       &runs);
    const int64_t addresses_a_byte = task->traits.in_packed ? 2 : 1;
    const int64_t start = runs.start / addresses_a_byte, length = runs.length / addresses_a_byte;
    if (task->box.fill != 0 || runs.count > 0 || length < RSD_PACE)
        return (rsd_prefetch_pattern){0};
    /* Four places within one page would only confuse the hardware's own prefetcher. */
    const rsd_machine *machine = task->traits.machine;
    const bool in_order =
        machine->tuning->prefetch_to_first_level != 0 || length <= 2 * machine->processor.page;
    return rsd_pattern_of_run(RSD_SOURCE, start, length - 1, in_order);
}

/* False if a period is too large. */
static bool plan_members(rsd_context *cx, const rsd_machine *machine, const rsd_company *c,
                         rsd_bundle bundle, rsd_task *tasks)
{
    const int64_t period = c->periods.stride[RSD_DESTINATION];
    const int64_t start = c->boxes->start[RSD_DESTINATION];
    for (int i = 0; i < c->count; i++)
        start_member(cx, machine, &c->boxes[i], start, period, &tasks[i]);
    const int64_t each = choose_tiles(cx, c, bundle.streams || bundle.packs, tasks);
    if (each == 0)
        return false;
    bundle.count = c->count;
    bundle.has_whole_lines = c->has_whole_lines;
    bundle.tile_size[0] = each * period;
    bundle.tile_size[1] = ((c->periods.count - 1) % each + 1) * period;
    for (int i = 0; i < c->count; i++) {
        plan_member(cx, period, each, &tasks[i]);
        bundle.reads[i] = read_of(&tasks[i]);
    }
    if (c->has_short_runs)
        rsd_plan_joint_spreads(cx, c, &bundle, tasks);
    tasks->bundle = RSD_COPY(cx, rsd_bundle, &bundle, 1);
    return true;
}

/* A tile goes along one loop of periods, and a few short ones would not repay its start. */
static bool has_long_tiles(const rsd_machine *machine, rsd_loop periods)
{
    return periods.stride[RSD_DESTINATION] * periods.count >= machine->tuning->long_run;
}

/* The longest period leaves the fewest ragged ends, so the first box's outer loops come first. */
int rsd_plan_bundle(rsd_context *cx, const rsd_machine *machine, const rsd_traffic *traffic,
                    rsd_boxes boxes, rsd_task *tasks)
{
    const rsd_box first = *boxes.items;
    const rsd_bundle bundle = {.streams = rsd_bypasses_in_order(machine, traffic, &first),
                               .packs = rsd_job_of(first.map)->destination->element.packed,
                               .prefetches = traffic->prefetches};
    const int64_t longest =
        rsd_min(machine->tuning->longest_period, RSD_SCRATCH_BYTES - 2 * RSD_LINE);
    for (int i = first.loop_count - 1; i >= 0; i--) {
        const rsd_loop periods = first.loops[i];
        const int64_t period = periods.stride[RSD_DESTINATION];
        rsd_company c;
        if (period > longest || !has_long_tiles(machine, periods) ||
            !rsd_find_company(cx, boxes, period, &c) || !has_long_tiles(machine, c.periods) ||
            !gains(&c, &bundle, traffic) || !plan_members(cx, machine, &c, bundle, tasks))
            continue;
        for (int m = 0; m < c.count; m++) {
            const rsd_box member = boxes.items[c.members[m]];
            boxes.items[c.members[m]] = boxes.items[m];
            boxes.items[m] = member;
        }
        return c.count;
    }
    return 0;
}
