#include "schedule/schedule.h"

#include "index/boxes.h"
#include "schedule/bundles.h"
#include "schedule/fuse.h"
#include "schedule/phases.h"
#include "schedule/pipeline.h"
#include "schedule/prefetch.h"
#include "schedule/stores.h"
#include "schedule/tiling.h"
#include "schedule/tiny.h"
#include "schedule/traits.h"

/* What each of a box's loops has become. */
typedef struct nesting {
    int macrotile_loop[RSD_MAX_LOOPS]; /* or -1 */
    int shape[RSD_MAX_LOOPS];          /* what its short last tile adds to a tile's shape; or 0 */
} nesting;

static rsd_loop scaled(rsd_context *cx, const rsd_box *box, int loop, int64_t count, int64_t by)
{
    const rsd_loop result = {count, RSD_NEW(cx, int64_t, box->map->operand_count)};
    for (int s = 0; s < box->map->operand_count; s++)
        result.stride[s] = box->loops[loop].stride[s] * by;
    return result;
}

/* Macrotiles go in the order of one side's addresses. */
static void nest_macrotiles(rsd_context *cx, rsd_task *task, int side, nesting *n)
{
    const rsd_box *box = &task->box;
    int order[RSD_MAX_LOOPS];
    rsd_order_loops(box->loops, box->loop_count, side, order);
    task->macrotile_loops = RSD_NEW(cx, rsd_loop, box->loop_count);
    for (int k = 0; k < box->loop_count; k++) {
        const int i = order[k];
        const int64_t count = box->loops[i].count, each = task->macrotile[i];
        n->macrotile_loop[i] = each < count ? task->macrotile_loop_count++ : -1;
        if (each < count)
            task->macrotile_loops[n->macrotile_loop[i]] =
                scaled(cx, box, i, rsd_ceil_div(count, each), each);
    }
    task->macrotile_count = rsd_loops_size(task->macrotile_loops, task->macrotile_loop_count);
}

static void nest_tiles(rsd_context *cx, rsd_task *task, nesting *n)
{
    const rsd_box *box = &task->box;
    task->tile_loops = RSD_NEW(cx, rsd_loop, box->loop_count);
    task->edges = RSD_NEW(cx, rsd_edge, box->loop_count);
    for (int i = 0; i < box->loop_count; i++) {
        const int64_t count = box->loops[i].count, tile = task->tile[i], each = task->macrotile[i];
        n->shape[i] = count % tile == 0 ? 0 : task->shape_count;
        task->shape_count += n->shape[i];
        if (each == tile && n->shape[i] == 0)
            continue;
        const int64_t last_macrotile = (count - 1) % each + 1;
        task->edges[task->tile_loop_count] =
            (rsd_edge){n->macrotile_loop[i], rsd_ceil_div(last_macrotile, tile), n->shape[i]};
        task->tile_loops[task->tile_loop_count++] = scaled(cx, box, i, each / tile, tile);
    }
    if (task->shape_count > RSD_TILE_SHAPES)
        rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                 "a tile has too many edges; this is a fault in Restride");
    task->tiles_in_macrotile = rsd_loops_size(task->tile_loops, task->tile_loop_count);
}

/* A mask of the operands that a loop moves, apart from the destination. */
static uint32_t moved_by(const rsd_task *task, const rsd_loop *loop)
{
    uint32_t moved = 0;
    for (int s = RSD_SOURCE; s < task->box.map->operand_count; s++)
        moved |= (uint32_t)(loop->stride[s] != 0) << s;
    return moved;
}

/* Brings a loop of tiles that moves none of these operands to the front, if it is not there. */
static bool lead_with_loop_keeping(rsd_task *task, uint32_t operands)
{
    for (int i = 1; i < task->tile_loop_count && (task->traits.varies_by_tile & operands) != 0;
         i++) {
        const rsd_loop loop = task->tile_loops[i];
        const rsd_edge edge = task->edges[i];
        if (loop.count == 1 || (moved_by(task, &loop) & operands) != 0)
            continue;
        memmove(task->tile_loops + 1, task->tile_loops, (size_t)i * sizeof loop);
        memmove(task->edges + 1, task->edges, (size_t)i * sizeof edge);
        task->tile_loops[0] = loop;
        task->edges[0] = edge;
        return true;
    }
    return false;
}

/*
 * Scratch keeps what the last tile made. So tiles best follow one another along a loop that repeats
 * their values, or else the parameters that cost much to make ready. False if their order stays.
 */
static bool reorder_for_reuse(rsd_task *task)
{
    const rsd_box_traits *traits = &task->traits;
    if (!traits->repays_search)
        return false;
    if (rsd_is_dear_to_make(traits, task->tiled_loops, task->box.loop_count) &&
        !rsd_only_widens(traits) && !rsd_is_audited(&traits->fused) &&
        lead_with_loop_keeping(task, UINT32_MAX))
        return true;
    uint32_t prepared = 0;
    for (int i = 0; i < task->pipelines->count; i++) {
        const rsd_tile_op *op = &task->pipelines->ops[i];
        if (op->kind != RSD_OP_DECODE || op->move.n[0] >= RSD_BATCH)
            prepared |= 1U << op->parameter;
    }
    return lead_with_loop_keeping(task, prepared);
}

static rsd_pipeline plan_shape(rsd_context *cx, const rsd_task *task, const nesting *n, int shape)
{
    rsd_loop loops[RSD_MAX_LOOPS];
    int count = 0;
    for (int i = 0; i < task->box.loop_count; i++) {
        rsd_loop loop = task->tiled_loops[i];
        loop.count = shape & n->shape[i] ? loop.count % task->tile[i] : task->tile[i];
        if (loop.count > 1)
            loops[count++] = loop;
    }
    return rsd_plan_pipeline(cx, &task->traits, loops, count);
}

/* False if a tile turns out too large. */
static bool plan_shapes(rsd_context *cx, rsd_task *task, const nesting *n)
{
    rsd_box_traits *traits = &task->traits;
    if (task->tile_loop_count > 0) {
        traits->varies_by_tile = moved_by(task, task->tile_loops);
        traits->repeats = traits->varies_by_tile == 0 && !rsd_is_audited(&traits->fused);
    }
    for (int shape = 0; shape < task->shape_count; shape++) {
        task->pipelines[shape] = plan_shape(cx, task, n, shape);
        if (task->pipelines[shape].outgrows_scratch)
            return false;
    }
    return true;
}

/* False if a tile turns out too large. */
static bool try_task(rsd_context *cx, rsd_traffic *traffic, rsd_task *task)
{
    rsd_choose_tiling(cx, traffic, task);
    task->macrotile_loop_count = task->tile_loop_count = 0;
    task->macrotile_count = task->tiles_in_macrotile = 1;
    task->shape_count = 1;
    task->prefetching = NULL;
    const bool is_one_tile = task->tile == task->macrotile;
    if (is_one_tile) {
        task->pipelines[0] =
            rsd_plan_pipeline(cx, &task->traits, task->box.loops, task->box.loop_count);
        return !task->pipelines[0].outgrows_scratch;
    }

    /* Non-temporal stores do not mind their order, so the reads get theirs. */
    const bool follows_source = task->traits.stores != RSD_STORE_CACHED && !traffic->shares_lines;
    nesting n = {0};
    nest_macrotiles(cx, task, follows_source ? RSD_SOURCE : RSD_DESTINATION, &n);
    nest_tiles(cx, task, &n);
    if (!plan_shapes(cx, task, &n) || (reorder_for_reuse(task) && !plan_shapes(cx, task, &n)))
        return false;
    if (traffic->prefetches && task->macrotile_count > 1)
        task->prefetching = rsd_plan_prefetching(cx, task, n.macrotile_loop, traffic);
    return true;
}

typedef struct scheduler {
    rsd_context *cx;
    rsd_schedule *schedule;
    rsd_traffic traffic;
    bool runs_once, is_shifted;

    /* Most boxes pass the same stages as the one before. */
    const rsd_stage *fused_from;
    rsd_fused_stages fused;
} scheduler;

static rsd_fused_stages stages_of(scheduler *s, const rsd_box *box)
{
    const rsd_job *job = rsd_job_of(box->map);
    const int first = job->fills[box->fill].stage;
    if (first == job->stage_count)
        return (rsd_fused_stages){0, NULL};
    if (s->fused_from != job->stages + first) {
        s->fused_from = job->stages + first;
        s->fused = rsd_fuse_stages(s->cx, s->fused_from, job->stage_count - first);
    }
    return s->fused;
}

/* Whether a box reads nothing and writes one run, as a bar above a picture does. */
static bool fills_one_run(const rsd_box *box)
{
    if (box->fill == 0)
        return false;
    rsd_footprint runs;
    rsd_find_footprint(box->loops, box->loop_count, RSD_DESTINATION,
                       rsd_unit_of(box->map->element_width), box->tail.length, &runs);
    return runs.count == 0;
}

/* Most conversions and gathers need less scratch than the worst, and gain by larger tiles. */
static bool try_large_tiles(scheduler *s, rsd_task *task)
{
    const rsd_tuning *tuning = s->schedule->machine->tuning;
    const rsd_box_traits cautious = task->traits;
    for (int32_t bytes = tuning->converting_tile_bytes; bytes >= tuning->least_hoped_bytes;
         bytes /= 2) {
        task->traits.hoped_bytes = bytes;
        if (try_task(s->cx, &s->traffic, task))
            return true;
        task->traits = cautious;
    }
    return false;
}

/*
 * restride_plan_bind_size answers with the memory that this plan took. A plan for a few runs has no
 * detour in a small box, and may then need more. So that task is planned too, and dropped.
 */
static void count_direct_plan(const scheduler *s, const rsd_task *planned)
{
    bool has_detour = false;
    for (int shape = 0; shape < planned->shape_count; shape++) {
        for (int i = 0; i < planned->pipelines[shape].count; i++)
            has_detour |= planned->pipelines[shape].ops[i].is_detour;
    }
    if (!has_detour)
        return;
    rsd_traffic traffic = s->traffic;
    rsd_task direct = *planned;
    direct.traits.repays_detour = false;
    (void)try_task(s->cx, &traffic, &direct);
}

static void plan_task(scheduler *s, const rsd_box *box, int destination, bool starts_on_line,
                      rsd_task *task)
{
    rsd_start_task(s->cx, s->schedule->machine, box, stages_of(s, box), s->is_shifted, task);
    task->destination = destination;
    task->bundle = NULL;
    task->idle_phases = 0;
    task->lane_step = NULL;
    task->traits.starts_on_line = starts_on_line;
    task->is_solitary = fills_one_run(box);
    task->traits.is_tiny = s->runs_once && s->traffic.stores == RSD_NEVER_BYPASS &&
                           rsd_is_tiny(s->schedule->machine, box);
    task->traits.repays_detour |=
        !s->runs_once && rsd_loops_size(box->loops, box->loop_count) >=
                             s->schedule->machine->tuning->detour_elements;
    s->schedule->converts |= task->traits.fused.count > 0;

    const bool may_need_less =
        rsd_works_on_values(&task->traits) || task->traits.crossing.stride != 0;
    if (may_need_less && task->traits.repays_search && try_large_tiles(s, task))
        return;
    const bool fits = try_task(s->cx, &s->traffic, task);
    assert(fits);
    if (!task->traits.repays_search && task->traits.repays_detour)
        count_direct_plan(s, task);
    if (!fits)
        rsd_fail(s->cx, RESTRIDE_ERROR_ARGUMENT,
                 "a tile outgrows its scratch; this is a fault in Restride");
}

static int64_t bytes_of(rsd_element element, int64_t count)
{
    return element.packed ? count / 2 : count * element.width;
}

/* At most what a map's sources give to `*elements` of the destination, which it uses up. */
static int64_t bytes_read(const rsd_map *map, int64_t *elements)
{
    if (!map->concat) {
        const restride_layout *source = rsd_job_of(map)->source;
        const int64_t count = rsd_min(*elements, source->count);
        *elements -= count;
        return bytes_of(source->element, count);
    }
    int64_t bytes = 0;
    for (int i = 0; i < map->concat->count; i++)
        bytes = rsd_min(bytes + bytes_read(map->concat->pieces[i], elements), RSD_MAX_SIZE);
    return bytes;
}

static int64_t bytes_moved(const rsd_region *region)
{
    const rsd_job *job = region->output.job;
    int64_t elements = rsd_shape_size(region->window.size);
    const int64_t written = bytes_of(job->destination->element, elements);
    return written + bytes_read(&job->map, &elements);
}

static bool has_several_large_boxes(const rsd_schedule *schedule)
{
    int large = 0;
    for (int r = 0; r < schedule->region_count; r++) {
        const rsd_region *region = &schedule->regions[r];
        const int64_t least =
            rsd_shape_size(region->window.size) / schedule->machine->tuning->large_box_divisor;
        for (int b = 0; b < region->boxes.count; b++) {
            const rsd_box *box = &region->boxes.items[b];
            large += rsd_loops_size(box->loops, box->loop_count) > least ? 1 : 0;
        }
    }
    return large > 1;
}

static rsd_traffic weigh_traffic(const rsd_schedule *schedule, const rsd_schedule_options *options)
{
    const rsd_machine *machine = schedule->machine;
    const rsd_processor *processor = &machine->processor;
    const rsd_tuning *tuning = machine->tuning;
    rsd_traffic traffic = {.stores =
                               rsd_choose_store_policy(machine, options->stores, schedule->bytes),
                           .prefetches = schedule->bytes > processor->private_cache,
                           .patterns_left = tuning->most_prefetch_patterns};
    traffic.outgrows_first_level = schedule->bytes > tuning->least_bundled_bytes;
    traffic.stays_in_own_cache = !traffic.prefetches && traffic.outgrows_first_level;
    if (traffic.stores != RSD_NEVER_BYPASS) {
        traffic.shares_lines = has_several_large_boxes(schedule);
    } else if (tuning->prefetch_divisor != 0 && !rsd_outgrows_caches(machine, schedule->bytes)) {
        traffic.prefetches = schedule->bytes * tuning->prefetch_divisor > processor->shared_cache;
        traffic.followed_runs = tuning->followed_runs;
    }
    const int64_t share = (uint32_t)processor->private_cache / (uint32_t)tuning->macrotile_divisor;
    traffic.macrotile_bytes =
        rsd_min(rsd_max(share, tuning->least_macrotile_bytes), tuning->most_macrotile_bytes);
    return traffic;
}

static void plan_element_tasks(scheduler *s, const rsd_map *map, int destination, rsd_task **by_job)
{
    rsd_task *tasks = RSD_NEW(s->cx, rsd_task, map->fill_count);
    by_job[rsd_job_of(map)->number] = tasks;
    /* A concat's own job has no source, so no element of it has fill 0. */
    for (int fill = map->concat ? 1 : 0; fill < map->fill_count; fill++) {
        const rsd_box box = rsd_element_box(s->cx, map, fill);
        plan_task(s, &box, destination, false, &tasks[fill]);
    }
    for (int i = 0; i < (map->concat ? map->concat->count : 0); i++)
        plan_element_tasks(s, map->concat->pieces[i], destination, by_job);
}

static void plan_traced_regions(scheduler *s)
{
    rsd_schedule *schedule = s->schedule;
    rsd_element_tasks *traced = NULL;
    s->traffic.stores = RSD_NEVER_BYPASS;
    for (int r = 0; r < schedule->region_count; r++) {
        const rsd_region *region = &schedule->regions[r];
        if (!region->is_traced)
            continue;
        traced = traced ? traced : RSD_NEW(s->cx, rsd_element_tasks, schedule->region_count);
        traced[r].by_job = RSD_NEW(s->cx, rsd_task *, region->output.job_count);
        plan_element_tasks(s, &region->output.job->map, r, traced[r].by_job);
    }
    schedule->traced = traced;
}

static rsd_task *add_task(scheduler *s, const rsd_box *box, int destination, bool starts_on_line,
                          unsigned phases)
{
    rsd_task *task = &s->schedule->tasks[s->schedule->task_count++];
    plan_task(s, box, destination, starts_on_line, task);
    task->idle_phases = RSD_ALL_PHASES & ~phases;
    s->schedule->nontemporal |= task->traits.stores != RSD_STORE_CACHED;
    return task;
}

static bool minds_phases(const scheduler *s)
{
    return s->traffic.stores != RSD_NEVER_BYPASS && !s->is_shifted;
}

/* One task does for all phases, unless it would store whole lines past the cache. */
static void plan_box(scheduler *s, const rsd_box *box, int destination)
{
    rsd_task *whole = add_task(s, box, destination, minds_phases(s), RSD_ALL_PHASES);
    if (whole->traits.stores != RSD_STORE_LINES)
        return;
    unsigned left = RSD_ALL_PHASES & ~rsd_phases_on_line(&whole->box);
    whole->idle_phases = left;
    if (rsd_may_peel(s->schedule->machine->tuning, box)) {
        rsd_peeled parts[RSD_MOST_PEELED];
        const int count = rsd_peel(s->cx, box, parts);
        for (const rsd_peeled *part = parts; part < parts + count; part++)
            add_task(s, &part->box, destination, part->lane_step != NULL, part->phases)->lane_step =
                part->lane_step;
        left &= ~parts->phases;
    }
    (void)add_task(s, box, destination, false, left);
}

/* Returns how many of the boxes it has bundled, which are now the first. */
static int plan_bundle(scheduler *s, rsd_boxes boxes, int destination)
{
    rsd_schedule *schedule = s->schedule;
    rsd_task *tasks = &schedule->tasks[schedule->task_count];
    const int count = rsd_plan_bundle(s->cx, schedule->machine, &s->traffic, boxes, tasks);
    if (count == 0)
        return 0;

    /*
     * Parts that are whole lines do better without scratch, each stored past the cache by itself.
     */
    const rsd_bundle *bundle = tasks->bundle;
    const unsigned apart =
        bundle->streams && bundle->has_whole_lines ? rsd_phases_on_line(boxes.items) : 0;
    schedule->task_count += count;
    schedule->nontemporal |= bundle->streams;
    for (int i = 0; i < count; i++) {
        tasks[i].destination = destination;
        tasks[i].idle_phases = apart;
        schedule->converts |= tasks[i].traits.fused.count > 0;
        if (apart != 0)
            (void)add_task(s, &boxes.items[i], destination, true, apart);
    }
    return count;
}

static void plan_tasks(scheduler *s, rsd_boxes boxes, int destination)
{
    const bool may_bundle = rsd_may_bundle(&s->traffic, boxes);
    if (may_bundle)
        boxes.items = RSD_COPY(s->cx, rsd_box, boxes.items, boxes.count);
    int done = 0;
    while (done < boxes.count) {
        const rsd_boxes rest = {boxes.count - done, &boxes.items[done]};
        const int bundled = may_bundle ? plan_bundle(s, rest, destination) : 0;
        if (bundled == 0)
            plan_box(s, rest.items, destination);
        done += bundled > 0 ? bundled : 1;
    }
}

static int64_t most_tasks(const scheduler *s, rsd_boxes boxes)
{
    if (!minds_phases(s))
        return boxes.count;
    int64_t count = 0;
    for (int b = 0; b < boxes.count; b++)
        count +=
            2 + (rsd_may_peel(s->schedule->machine->tuning, &boxes.items[b]) ? RSD_MOST_PEELED : 0);
    return count;
}

static void plan_boxes(scheduler *s)
{
    rsd_schedule *schedule = s->schedule;
    int64_t count = 0;
    for (int r = 0; r < schedule->region_count; r++)
        count += most_tasks(s, schedule->regions[r].boxes);
    schedule->tasks = RSD_NEW(s->cx, rsd_task, count);
    for (int r = 0; r < schedule->region_count; r++)
        plan_tasks(s, schedule->regions[r].boxes, r);
}

static const rsd_move *find_only_call(const rsd_schedule *schedule)
{
    const rsd_task *task = schedule->tasks;
    if (schedule->traced || schedule->nontemporal || schedule->task_count != 1 ||
        task->box.fill != 0 || task->box.indirection || !rsd_is_one_tile(task) ||
        task->pipelines[0].count != 1)
        return NULL;
    const rsd_tile_op *op = task->pipelines[0].ops;
    return op->kind == RSD_OP_MOVE && op->move.loop_count == 0 ? &op->move : NULL;
}

/* A window, a keep pad and a caller's strides each leave places that another run may write. */
static bool writes_all(const rsd_schedule *schedule)
{
    for (int r = 0; r < schedule->region_count; r++) {
        const rsd_region *region = &schedule->regions[r];
        const rsd_job *job = region->output.job;
        if (job->keeps_elements || job->destination->has_own_strides ||
            rsd_shape_size(region->window.size) != rsd_shape_size(job->map.chain.shape))
            return false;
    }
    return true;
}

static void schedule_regions(rsd_context *cx, const rsd_schedule_options *options,
                             rsd_schedule *schedule)
{
    for (int r = 0; r < schedule->region_count; r++)
        schedule->bytes =
            rsd_min(schedule->bytes + bytes_moved(&schedule->regions[r]), 4 * RSD_MAX_SIZE);
    schedule->writes_all = writes_all(schedule);
    scheduler s = {cx, schedule, .traffic = weigh_traffic(schedule, options),
                   .runs_once = options->runs_once, .is_shifted = options->is_shifted};
    plan_boxes(&s);
    plan_traced_regions(&s);
}

void rsd_make_schedule(rsd_context *cx, const rsd_region *regions, int region_count,
                       const rsd_schedule_options *options, rsd_schedule *schedule)
{
    *schedule = (rsd_schedule){options->machine, region_count, .regions = regions};
    const rsd_box *box = regions->boxes.items;
    const bool is_one_box = region_count == 1 && regions->boxes.count == 1;
    if (options->runs_once && options->stores != RESTRIDE_STORES_STREAMING && is_one_box &&
        rsd_is_tiny(options->machine, box))
        schedule->tasks = rsd_plan_one_copy(cx, options->machine, box);
    if (schedule->tasks)
        schedule->task_count = 1;
    else
        schedule_regions(cx, options, schedule);
    schedule->only_call = find_only_call(schedule);
}
