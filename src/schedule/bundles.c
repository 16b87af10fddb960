#include "schedule/bundles.h"

#include "schedule/fuse.h"
#include "schedule/pairs.h"
#include "schedule/pipeline.h"
#include "schedule/prefetch.h"
#include "schedule/scratch.h"
#include "schedule/stores.h"
#include "schedule/traits.h"

static bool only_moves(const rsd_box *box)
{
    const rsd_job *job = rsd_job_of(box->map);
    return job->fills[box->fill].stage == job->stage_count &&
           (box->fill != 0 || !job->source->element.packed);
}

/* A transposition needs tiles of another shape than a few periods have. */
static bool keeps_order(const rsd_box *box, int inner)
{
    int64_t last = 0;
    for (int i = 0; i < rsd_max(inner, 1); i++) {
        const int64_t stride = rsd_abs(box->loops[i].stride[RSD_SOURCE]);
        if (stride != 0 && stride < last)
            return false;
        last = rsd_max(last, stride);
    }
    const int64_t next = rsd_abs(box->loops[inner].stride[RSD_SOURCE]);
    for (int i = inner + 1; i < box->loop_count; i++) {
        const int64_t stride = rsd_abs(box->loops[i].stride[RSD_SOURCE]);
        if (stride != 0 && stride < rsd_min(rsd_max(next, last), RSD_LINE))
            return false;
    }
    return next == 0 || next >= last;
}

static bool have_same_periods(const rsd_box *a, const rsd_box *b, int64_t period)
{
    const int in_a = rsd_loops_within(a, period), in_b = rsd_loops_within(b, period);
    if (a->loop_count - in_a != b->loop_count - in_b)
        return false;
    for (int i = 0; i < a->loop_count - in_a; i++) {
        const rsd_loop *x = &a->loops[in_a + i], *y = &b->loops[in_b + i];
        if (x->count != y->count || x->stride[RSD_DESTINATION] != y->stride[RSD_DESTINATION])
            return false;
    }
    return true;
}

/* What a box writes of one period. */
typedef struct share {
    int64_t bytes, end;
    bool has_whole_lines; /* if the period starts on one */
    bool has_short_runs;  /* of less than a line */
    bool is_narrow;       /* its runs are shorter than a lane, and several share a line */
} share;

static share share_of(const rsd_box *box, int64_t start, int64_t period)
{
    const rsd_tail *tail = &box->tail;
    const int inner = rsd_loops_within(box, period);
    const int64_t offset = box->start[RSD_DESTINATION] - start;
    int64_t run =
        tail->length > 0 ? tail->run + tail->length : rsd_unit_of(box->map->element_width);
    int64_t runs = 1, end = offset + run, strides = offset | period;
    for (const rsd_loop *loop = box->loops; loop < box->loops + inner; loop++) {
        const int64_t stride = loop->stride[RSD_DESTINATION];
        if (rsd_is_in_run(loop, tail))
            continue;
        end += stride * (loop->count - 1);
        if (runs == 1 && stride == run) {
            run *= loop->count;
        } else {
            runs *= loop->count;
            strides |= stride;
        }
    }
    return (share){run * runs, end, (run | strides) % RSD_LINE == 0, run < RSD_LINE,
                   run < RSD_LANE && runs * RSD_LINE > period};
}

/* Boxes that fill the same periods. */
typedef struct company {
    rsd_loop periods;
    int count;
    int members[RSD_MAX_BUNDLE];
    rsd_box boxes[RSD_MAX_BUNDLE]; /* those members, with the same loops over the periods */
    bool only_moves, keeps_pairs, has_whole_lines; /* all of them */
    bool has_short_runs, is_narrow;                /* any of them */
} company;

/* Makes two loops of one, if that gives the box a loop with this stride. */
static void split_at(rsd_context *cx, rsd_box *box, int64_t stride)
{
    const int at = rsd_loops_within(box, stride) - 1, operands = box->map->operand_count;
    if (at < 0 || stride % box->loops[at].stride[RSD_DESTINATION] != 0)
        return;
    const rsd_loop whole = box->loops[at];
    const int64_t turns = stride / whole.stride[RSD_DESTINATION];
    if (turns >= whole.count || whole.count % turns != 0)
        return;
    rsd_loop *loops = RSD_NEW(cx, rsd_loop, box->loop_count + 1);
    for (int i = 0; i < box->loop_count; i++)
        loops[i > at ? i + 1 : i] = box->loops[i];
    loops[at].count = turns;
    loops[at + 1] = (rsd_loop){whole.count / turns, RSD_NEW(cx, int64_t, operands)};
    for (int s = 0; s < operands; s++)
        loops[at + 1].stride[s] = whole.stride[s] * turns;
    box->loops = loops;
    box->loop_count++;
}

/* Loops may have fused in one box and not in another, whose source has gaps between its rows. */
static void match_loops(rsd_context *cx, company *c, int64_t period)
{
    for (int i = 0; i < c->count; i++) {
        const rsd_box box = c->boxes[i];
        for (int k = rsd_loops_within(&box, period); k < box.loop_count; k++) {
            for (int other = 0; other < c->count; other++)
                split_at(cx, &c->boxes[other], box.loops[k].stride[RSD_DESTINATION]);
        }
    }
}

/* Lists the boxes that start within the first one's period. False unless they fill it together. */
static bool find_company(rsd_context *cx, rsd_boxes boxes, int64_t period, company *c)
{
    const int64_t start = boxes.items->start[RSD_DESTINATION];
    *c = (company){.only_moves = true, .keeps_pairs = true, .has_whole_lines = true};
    for (int b = 0; b < boxes.count; b++) {
        const int64_t offset = boxes.items[b].start[RSD_DESTINATION] - start;
        if (offset < 0 || offset >= period)
            continue;
        if (c->count == RSD_MAX_BUNDLE || boxes.items[b].indirection)
            return false;
        c->members[c->count] = b;
        c->boxes[c->count++] = boxes.items[b];
    }
    if (c->count == 0)
        return false;
    match_loops(cx, c, period);
    c->periods = c->boxes->loops[rsd_loops_within(c->boxes, period)];
    int64_t filled = 0;
    for (const rsd_box *box = c->boxes; box < c->boxes + c->count; box++) {
        const share own = share_of(box, start, period);
        if (own.end > period || !have_same_periods(c->boxes, box, period) ||
            !keeps_order(box, rsd_loops_within(box, period)))
            return false;
        filled += own.bytes;
        c->only_moves &= only_moves(box);
        c->keeps_pairs &= rsd_keeps_pairs(box);
        c->has_whole_lines &= own.has_whole_lines;
        c->has_short_runs |= own.has_short_runs;
        c->is_narrow |= own.is_narrow;
    }
    return filled == period && c->count > 1;
}

static bool gains(const company *c, const rsd_bundle *bundle, const rsd_traffic *traffic)
{
    if (c->keeps_pairs && !c->is_narrow)
        return false;

    /* Narrow boxes merge whole vectors, and short runs are packed without sharing bytes. */
    if (c->is_narrow || (bundle->packs && c->has_short_runs))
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
                                                   period - share_of(box, start, period).end};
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
    const share own = share_of(box, box->start[RSD_DESTINATION], period);
    const int64_t elements = rsd_loops_size(box->loops, inner) * each;
    return (only_moves(box) && !own.is_narrow) ||
           rsd_scratch_needed(&task->traits, box->loops, extents, box->loop_count, elements) <=
               RSD_SCRATCH_BYTES;
}

/* How many periods a tile has; or 0 if not even one fits. */
static int64_t choose_tiles(rsd_context *cx, const company *c, bool is_staged, rsd_task *tasks)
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
static bool plan_members(rsd_context *cx, const rsd_machine *machine, const company *c,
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
    tasks->bundle = RSD_COPY(cx, rsd_bundle, &bundle, 1);
    return true;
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
        company c;
        if (period > longest || period * periods.count < machine->tuning->long_run ||
            !find_company(cx, boxes, period, &c) || !gains(&c, &bundle, traffic) ||
            !plan_members(cx, machine, &c, bundle, tasks))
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
