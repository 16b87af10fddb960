#include "run/execute.h"

#include "job/indices.h"
#include "os/float_mode.h"
#include "run/bundle.h"
#include "run/move.h"
#include "run/shares.h"
#include "run/tile.h"
#include "schedule/phases.h"

static const rsd_macrotile_shape *shape_at(const rsd_task *task, const int64_t *index)
{
    const rsd_prefetching *plan = task->prefetching;
    int shape = 0;
    for (int i = 0; i < plan->edge_count; i++)
        shape |= (index[plan->edges[i]] == task->macrotile_loops[plan->edges[i]].count - 1) << i;
    return &plan->shapes[shape];
}

/*
 * Aims the prefetches at the `next` macrotile, at `address`, past the share that `tiles` of the
 * `present` one leave to others.
 */
static void aim_prefetcher(rsd_worker *worker, const rsd_task *task, const int64_t *present,
                           const int64_t *next, const int64_t *address, rsd_range tiles)
{
    rsd_prefetcher *prefetcher = &worker->prefetcher;
    prefetcher->bases[RSD_SOURCE] =
        (uintptr_t)worker->source + (uintptr_t)(address[RSD_SOURCE] >> task->traits.in_packed);
    prefetcher->bases[RSD_DESTINATION] =
        (uintptr_t)worker->destination +
        (uintptr_t)(address[RSD_DESTINATION] >> task->traits.out_packed);
    bool aligned = (prefetcher->bases[0] | prefetcher->bases[1]) % RSD_LINE == 0;
    const rsd_line_list *lines = &shape_at(task, next)->lines[aligned];
    const rsd_prefetch_pattern *pattern = lines->patterns;
    int64_t skipped = tiles.first == 0 ? 0 : lines->turns * tiles.first / task->tiles_in_macrotile;
    for (; skipped >= pattern->turns; pattern++)
        skipped -= pattern->turns;
    rsd_start_pattern(prefetcher, pattern);
    prefetcher->line += (uintptr_t)(skipped * pattern->hop);
    prefetcher->turns -= (int32_t)skipped;
    prefetcher->rate =
        (int32_t)rsd_ceil_div(lines->turns * RSD_TURN, shape_at(task, present)->rounds);
    prefetcher->credit = 0;
    prefetcher->nearest = task->prefetching->nearest;
}

/*
 * `tiles` count as if the macrotile were whole; a smaller one at an edge is shared in proportion.
 */
static void run_macrotile(rsd_worker *worker, const rsd_task *task, const int64_t *macrotile_index,
                          const int64_t *macrotile_address, rsd_range tiles)
{
    const int operand_count = worker->job->map.operand_count, count = task->tile_loop_count;
    rsd_loop loops[RSD_MAX_LOOPS];
    int last_shape[RSD_MAX_LOOPS];
    for (int i = 0; i < count; i++) {
        rsd_edge edge = task->edges[i];
        bool at_edge =
            edge.macrotile_loop < 0 || macrotile_index[edge.macrotile_loop] ==
                                           task->macrotile_loops[edge.macrotile_loop].count - 1;
        loops[i] = task->tile_loops[i];
        loops[i].count = at_edge ? edge.count : loops[i].count;
        last_shape[i] = at_edge ? edge.shape : 0;
    }
    int64_t present = rsd_loops_size(loops, count);
    if (present != task->tiles_in_macrotile)
        tiles = (rsd_range){tiles.first * present / task->tiles_in_macrotile,
                            tiles.end * present / task->tiles_in_macrotile};

    int64_t index[RSD_MAX_LOOPS], address[RSD_MAX_OPERANDS];
    memcpy(address, macrotile_address, (size_t)operand_count * sizeof *address);
    rsd_seek(loops, count, tiles.first, index, address, operand_count);
    for (int64_t tile = tiles.first; tile < tiles.end; tile++) {
        int shape = 0;
        for (int i = 0; i < count; i++)
            shape += index[i] == loops[i].count - 1 ? last_shape[i] : 0;
        rsd_run_tile(worker, &task->pipelines[shape], address);
        rsd_advance(loops, count, index, address, operand_count);
    }
}

/* Where a macrotile lies. */
typedef struct place {
    int64_t index[RSD_MAX_LOOPS];
    int64_t address[RSD_MAX_OPERANDS];
    bool is_served; /* false if the index of a take there is another box's */
} place;

static void find_place(const rsd_worker *worker, const rsd_task *task, const int64_t *index,
                       const int64_t *address, place *found)
{
    memcpy(found->index, index, (size_t)task->macrotile_loop_count * sizeof *index);
    memcpy(found->address, address, (size_t)worker->job->map.operand_count * sizeof *address);
    found->is_served =
        !rsd_resolves_takes(task) ||
        rsd_resolve_takes(&task->box, task->traits.gathered, worker->operands, found->address);
}

/* Macrotiles from the tile `limit` on are another thread's, and are not prefetched. */
static void run_task(rsd_worker *worker, const rsd_task *task, const int64_t *start,
                     rsd_range tiles, int64_t limit)
{
    if (rsd_is_one_tile(task) && !rsd_resolves_takes(task)) {
        rsd_run_tile(worker, &task->pipelines[0], start);
        return;
    }
    const int operand_count = worker->job->map.operand_count, count = task->macrotile_loop_count;
    const int64_t each = task->tiles_in_macrotile;
    int64_t index[RSD_MAX_LOOPS], address[RSD_MAX_OPERANDS];
    memcpy(address, start, (size_t)operand_count * sizeof *start);
    rsd_seek(task->macrotile_loops, count, tiles.first / each, index, address, operand_count);
    place places[2], *present = &places[0], *next = &places[1];
    find_place(worker, task, index, address, next);

    /* A caller that has aimed the prefetcher knows what follows this task. */
    const bool aims = worker->prefetcher.rate == 0;
    for (int64_t first = tiles.first / each * each; first < tiles.end; first += each) {
        const rsd_range own = {rsd_max(tiles.first - first, 0), rsd_min(tiles.end - first, each)};
        place *spare = present;
        present = next;
        next = spare;
        rsd_advance(task->macrotile_loops, count, index, address, operand_count);
        find_place(worker, task, index, address, next);
        if (!present->is_served)
            continue;
        if (aims && task->prefetching && first + each < limit && next->is_served)
            aim_prefetcher(worker, task, present->index, next->index, next->address, own);
        run_macrotile(worker, task, present->index, present->address, own);
        if (aims)
            worker->prefetcher.rate = 0;
    }
}

static rsd_range tiles_of(const rsd_task *task)
{
    return (rsd_range){0, task->macrotile_count * task->tiles_in_macrotile};
}

static int phase_for(const rsd_worker *worker, const rsd_task *task)
{
    return rsd_phase_of(worker->destinations[task->destination].data);
}

/* Boxes that share cache lines have to take turns, so that they meet there. */
static int64_t count_turns(const rsd_worker *worker, const rsd_schedule *schedule,
                           int64_t part_count)
{
    const rsd_tuning *tuning = schedule->machine->tuning;
    if (schedule->bytes <= tuning->turn_bytes)
        return 1;
    int64_t sharing = 0;
    for (const rsd_task *task = schedule->tasks; task < schedule->tasks + schedule->task_count;
         task++)
        sharing += !task->is_solitary && rsd_runs_in_phase(task, phase_for(worker, task));
    const int64_t turn =
        rsd_max(tuning->turn_bytes, (int64_t)schedule->task_count * tuning->turn_bytes_a_box);
    return sharing <= 1 ? 1 : rsd_min(schedule->bytes / part_count / turn + 1, INT32_MAX);
}

/* The body of peeled rows moves on to where their lines start. */
static void run_in_phase(rsd_worker *worker, const rsd_task *task, rsd_range tiles, int64_t limit)
{
    rsd_enter_task(worker, task);
    if (!task->lane_step) {
        run_task(worker, task, task->box.start, tiles, limit);
        return;
    }
    const int64_t lanes = rsd_bytes_to_line(&task->box, phase_for(worker, task)) / RSD_LANE;
    int64_t start[RSD_MAX_OPERANDS];
    for (int s = 0; s < worker->job->map.operand_count; s++)
        start[s] = task->box.start[s] + lanes * task->lane_step[s];
    run_task(worker, task, start, tiles, limit);
}

static int tasks_together(const rsd_task *task)
{
    return task->bundle ? task->bundle->count : 1;
}

static void run_boxes(rsd_worker *worker, const rsd_schedule *schedule, int64_t part,
                      int64_t part_count)
{
    const int64_t turns = count_turns(worker, schedule, part_count);
    for (int64_t turn = 0; turn < turns; turn++) {
        for (int i = 0; i < schedule->task_count; i += tasks_together(&schedule->tasks[i])) {
            const rsd_task *task = &schedule->tasks[i];
            if ((task->is_solitary && turn > 0) ||
                !rsd_runs_in_phase(task, phase_for(worker, task)))
                continue;
            const rsd_range own = rsd_share_of(tiles_of(task), part, part_count, i);
            const rsd_range now = task->is_solitary ? own : rsd_share_of(own, turn, turns, 0);
            if (task->bundle)
                rsd_run_bundle(worker, task, now.first, now.end);
            else if (now.first != now.end)
                run_in_phase(worker, task, now, own.end);
        }
    }
}

void rsd_run_shifted(rsd_worker *worker, const rsd_schedule *schedule, const int64_t *shift,
                     const char *source, char *destination)
{
    const rsd_task *task = schedule->tasks;
    assert(schedule->task_count == 1);
    rsd_enter_task(worker, task);
    worker->source = source ? source : worker->source;
    worker->destination = destination;

    /* The same address now has other contents. */
    worker->last_pipeline = NULL;
    int64_t start[RSD_MAX_OPERANDS];
    for (int s = 0; s < worker->job->map.operand_count; s++)
        start[s] = task->box.start[s] + shift[s];
    run_task(worker, task, start, tiles_of(task), tiles_of(task).end);
}

static void trace_region(rsd_worker *worker, const rsd_schedule *schedule, int number, int64_t part,
                         int64_t part_count)
{
    const rsd_region *region = &schedule->regions[number];
    const rsd_range own =
        rsd_share_of((rsd_range){0, rsd_shape_size(region->window.size)}, part, part_count, 0);
    for (int64_t i = own.first; i < own.end; i++) {
        int64_t address[RSD_MAX_OPERANDS];
        const rsd_map *map = &region->output.job->map;
        const int fill =
            rsd_trace_element(&map, &region->window, i, rsd_reader_of(worker->operands), address);
        if (map->fills[fill].is_kept)
            continue;
        const rsd_task *task = &schedule->traced[number].by_job[rsd_job_of(map)->number][fill];
        rsd_enter_task(worker, task);
        run_task(worker, task, address, tiles_of(task), 0);
    }
}

static void pad_last_nibble(rsd_worker *worker, const rsd_window *window, char *destination)
{
    int64_t last = window->origin;
    for (int i = 0; i < window->size.rank; i++)
        last += (window->size.extent[i] - 1) * window->strides[i];
    rsd_pack_run(worker, destination, last + 1, "", 1);
}

static void run_part(rsd_worker *worker, const rsd_schedule *schedule, int64_t part,
                     int64_t part_count)
{
    run_boxes(worker, schedule, part, part_count);
    for (int r = 0; r < schedule->region_count; r++) {
        const rsd_region *region = &schedule->regions[r];
        if (region->is_traced)
            trace_region(worker, schedule, r, part, part_count);
        if (region->window.pads_nibble && part == part_count - 1)
            pad_last_nibble(worker, &region->window, worker->destinations[r].data);
    }
    if (schedule->nontemporal)
        worker->kernels->fence();
}

void rsd_execute_part(const rsd_execution *execution, int64_t part, int64_t part_count, int thread,
                      rsd_findings *findings)
{
    rsd_worker worker; /* not initialized as a whole: its scratch is large */
    worker.kernels = execution->schedule->machine->kernels;
    const bool is_alone = part_count == 1 && execution->schedule->writes_all;
    worker.pack = is_alone ? worker.kernels->pack_alone : worker.kernels->pack;
    worker.sources = execution->sources;
    worker.destinations = execution->destinations;
    worker.operands = execution->operands;
    worker.findings = findings;
    worker.saw_harm = false;
    worker.prefetcher = (rsd_prefetcher){0};
    worker.last_pipeline = NULL;
    worker.table.task = NULL;

    const rsd_relay *relay = execution->relay;
    if (!execution->schedule->converts && !relay) {
        run_part(&worker, execution->schedule, part, part_count);
        return;
    }
    const rsd_float_mode mode = rsd_enter_default_mode();
    if (!execution->survey)
        run_part(&worker, execution->schedule, part, part_count);
    if (relay) {
        char *own = execution->workspace + relay->shared_bytes + thread * relay->thread_bytes;
        relay->run(
            &worker, relay->schedule,
            &(rsd_relay_share){execution->workspace, own, part, part_count, execution->survey});
    }
    rsd_restore_mode(mode);
}
