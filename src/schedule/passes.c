#include "schedule/passes.h"

#include "index/boxes.h"
#include "job/halves.h"

enum {
    MOST_PASSES = 8
};

static rsd_region region_of(rsd_context *cx, const rsd_job *job)
{
    rsd_region region = {{job, 1, job->destination}, .window = rsd_whole_window(job)};
    region.is_traced = !rsd_find_boxes(cx, &job->map, &region.window, &region.boxes);
    return region;
}

static int64_t run_length(const rsd_box *box, int end)
{
    const rsd_job *job = rsd_job_of(box->map);
    const rsd_element element = end == RSD_OUT ? job->destination->element : job->source->element;
    rsd_footprint runs;
    rsd_find_footprint(box->loops, box->loop_count, end, rsd_unit_width(element),
                       end == RSD_OUT ? box->tail.length : 0, &runs);
    return runs.length;
}

static bool has_short_runs(const rsd_tuning *tuning, const rsd_box *box, int end)
{
    return run_length(box, end) < tuning->tangled_run;
}

static bool is_fragment(const rsd_tuning *tuning, const rsd_box *box)
{
    return rsd_loops_size(box->loops, box->loop_count) < tuning->tangled_elements ||
           has_short_runs(tuning, box, RSD_OUT) || has_short_runs(tuning, box, RSD_IN);
}

/* Whether it transposes into short runs. Boxes that keep their order fill lines as a bundle. */
static bool scatters(const rsd_tuning *tuning, const rsd_box *box)
{
    bool transposes = false;
    int64_t widest = 0;
    for (int i = 0; i < box->loop_count; i++) {
        const int64_t stride = rsd_abs(box->loops[i].stride[RSD_SOURCE]);
        transposes |= stride != 0 && stride < RSD_LINE && widest >= RSD_LINE;
        widest = rsd_max(widest, stride);
    }
    return transposes && has_short_runs(tuning, box, RSD_OUT);
}

/*
 * A bundle merges a few such boxes into their lines, but each one more is another visit. That
 * counts only where the values need no converting.
 */
static bool writes_crumbs(const rsd_tuning *tuning, const rsd_box *box)
{
    return rsd_job_of(box->map)->stage_count == 0 && run_length(box, RSD_OUT) < tuning->crumb_bytes;
}

/* Whether its indices also lead to parameters, or to the entries of an earlier take. */
static bool takes_operands(const rsd_indirection *take)
{
    for (const rsd_index_range *r = take->ranges; r < take->ranges + take->range_count; r++) {
        for (int s = RSD_FIRST_PARAMETER; s < take->operand; s++) {
            for (int i = 0; i < r->loop_count; i++) {
                if (r->loops[i].stride[s] != 0)
                    return true;
            }
        }
    }
    return false;
}

/* What one index of a take leads to. */
typedef struct pick {
    int64_t elements;
    int64_t bytes, run; /* in all, and side by side in the source */
    int64_t uses;       /* how often the loops around it repeat that */
} pick;

static pick pick_of(const rsd_box *box)
{
    const rsd_indirection *take = box->indirection;
    int inner = 0;
    while (inner < box->loop_count && !rsd_moves_index(take, &box->loops[inner]))
        inner++;
    const int64_t width = rsd_unit_width(rsd_job_of(box->map)->source->element);
    rsd_footprint runs;
    rsd_find_footprint(box->loops, inner, RSD_SOURCE, width, 0, &runs);
    const int64_t elements = rsd_loops_size(box->loops, inner);
    return (pick){elements, elements * width, runs.length,
                  rsd_loops_size(box->loops + inner, box->loop_count - inner) / take->entries};
}

/* The most elements of a macrotile. Only the innermost loop over indices can be gathered. */
static int64_t elements_at_once(const rsd_box *box)
{
    int gathers_left = 1;
    for (const rsd_indirection *take = box->indirection; take; take = take->next) {
        if (takes_operands(take))
            gathers_left = 0;
    }
    int64_t elements = 1;
    for (const rsd_loop *loop = box->loops; loop < box->loops + box->loop_count; loop++) {
        if (!rsd_moves_index(box->indirection, loop) || gathers_left-- > 0)
            elements *= loop->count;
    }
    return elements;
}

/*
 * Whether the steps before a take, or another take, make it slow. A gather is fast only if its
 * indices all lead along one dense axis of the source, to runs of whole bytes that have no scales
 * of their own.
 */
static bool takes_awkwardly(const rsd_tuning *tuning, const rsd_box *box)
{
    const rsd_indirection *take = box->indirection;
    if (!take)
        return false;
    const bool has_small_tiles = elements_at_once(box) < tuning->tangled_elements;
    if (take->next && has_small_tiles)
        return true;
    const pick picked = pick_of(box);
    if (takes_operands(take))
        return has_small_tiles || picked.elements < tuning->short_loop;
    if (picked.run >= 2 * tuning->tangled_run)
        return false;
    const bool splits_bytes = rsd_job_of(box->map)->source->element.packed && picked.run % 2 != 0;
    /* Following an index through ranges is slow, unless it then serves many rows. */
    const int64_t rows = rsd_min(picked.uses, tuning->gathered_bytes / picked.bytes / take->extent);
    const bool is_dear_to_follow = !rsd_is_linear(take) && rows < tuning->gathered_turns;
    return picked.run < picked.bytes || splits_bytes || is_dear_to_follow ||
           !rsd_serves_every_index(take);
}

/*
 * Whether it loads a byte at a time, from each of many rows that are too long to shuffle. Once
 * those are transposed, each index picks a run. Wider elements gain too little by that.
 */
static bool takes_singly(const rsd_tuning *tuning, const rsd_box *box)
{
    const rsd_indirection *take = box->indirection;
    if (!take || !rsd_is_linear(take) || take->extent <= RSD_GATHERED_LANES * RSD_LANE)
        return false;
    const pick picked = pick_of(box);
    return picked.bytes == 1 && picked.uses >= RSD_LANE &&
           picked.uses <= tuning->transposed_take_bytes / take->extent &&
           rsd_abs(take->ranges->loops->stride[RSD_SOURCE]) < RSD_LANE;
}

/* Whether later steps have cut the indices into loops that leave a tile only a few of them. */
static bool cuts_indices(const rsd_tuning *tuning, const rsd_box *box)
{
    if (!box->indirection || box->indirection->next)
        return false;
    int loops = 0;
    for (int i = 0; i < box->loop_count; i++)
        loops += rsd_moves_index(box->indirection, &box->loops[i]);
    return loops > 1 && elements_at_once(box) < tuning->tangled_elements;
}

/* Whether a large region has much of its elements in boxes of that kind. */
static bool has_many(const rsd_tuning *tuning, const rsd_region *region,
                     bool (*is_of_kind)(const rsd_tuning *tuning, const rsd_box *box))
{
    const int64_t elements = rsd_shape_size(region->window.size);
    if (elements < tuning->search_elements)
        return false;
    int64_t found = 0;
    for (int b = 0; b < region->boxes.count; b++) {
        const rsd_box *box = &region->boxes.items[b];
        if (box->fill == 0 && is_of_kind(tuning, box))
            found += rsd_loops_size(box->loops, box->loop_count);
    }
    return found > elements / tuning->tangled_divisor;
}

static bool may_be_tangled(const rsd_tuning *tuning, const rsd_region *region)
{
    if (region->boxes.count < tuning->tangled_boxes)
        return region->is_traced;
    return has_many(tuning, region, is_fragment);
}

/* How badly several boxes share the destination's lines. */
typedef enum scattering {
    NOT_SCATTERED,
    IN_CRUMBS,
    TRANSPOSED
} scattering;

static scattering scattering_of(const rsd_tuning *tuning, const rsd_region *region)
{
    if (region->boxes.count > 1 && has_many(tuning, region, scatters))
        return TRANSPOSED;
    const bool has_crumbs =
        region->boxes.count > tuning->tangled_boxes && has_many(tuning, region, writes_crumbs);
    return has_crumbs ? IN_CRUMBS : NOT_SCATTERED;
}

/* What a job's boxes are like. */
typedef struct probe {
    const rsd_tuning *tuning;
    const rsd_job *job;
    int64_t boxes;
    scattering scattering;
    bool is_traced, may_be_tangled, is_awkward, takes_singly, cuts_indices;
} probe;

static probe probe_of(const rsd_tuning *tuning, const rsd_region *region)
{
    return (probe){tuning,
                   region->output.job,
                   region->is_traced ? INT32_MAX : region->boxes.count,
                   scattering_of(tuning, region),
                   region->is_traced,
                   may_be_tangled(tuning, region),
                   has_many(tuning, region, takes_awkwardly),
                   has_many(tuning, region, takes_singly),
                   has_many(tuning, region, cuts_indices)};
}

static void find_probe(rsd_context *cx, void *argument)
{
    probe *p = argument;
    const rsd_region region = region_of(cx, p->job);
    *p = probe_of(p->tuning, &region);
}

/* The boxes may be thousands, so they are found in memory that does not stay with the plan. */
static probe probe_job(rsd_context *cx, const rsd_tuning *tuning, const rsd_job *job)
{
    probe p = {tuning, .job = job};
    rsd_check(cx, rsd_try_once(find_probe, &p, cx->error));
    return p;
}

/* Whether the primitive is of that kind, and the array before it has 1 to `most` elements. */
static bool may_split_at(const rsd_primitive *primitive, rsd_primitive_kind kind, int64_t most)
{
    if (primitive->kind != kind)
        return false;
    const int64_t elements = rsd_shape_size(primitive->in);
    return elements != 0 && elements <= most;
}

/*
 * Splits at the last reshape before which the job is still simple, and whose array has at most
 * `most` elements. Returns the second half, or NULL if there is no such reshape.
 */
static const rsd_job *split_off_first(rsd_context *cx, const probe *all, int64_t most, probe *first)
{
    const rsd_chain *chain = &all->job->map.chain;
    const rsd_job *second = NULL;
    for (int position = rsd_source_position(all->job) + 1; position < chain->count; position++) {
        if (!may_split_at(&chain->primitives[position], RSD_RESHAPE, most))
            continue;
        const rsd_halves halves = rsd_halve(cx, all->job, position, 0);
        const probe before = probe_job(cx, all->tuning, halves.first);
        if (before.is_traced || (before.may_be_tangled && second))
            break;
        *first = before;
        second = halves.second;
    }
    return second;
}

/*
 * Splits at a permutation, a border or a pad, so that the first half does not scatter, and the
 * second as little as can be. Returns the count of jobs.
 */
static int split_scattered(rsd_context *cx, const probe *all, int64_t most, const rsd_job **jobs)
{
    const rsd_chain *chain = &all->job->map.chain;
    scattering least = all->scattering;
    jobs[0] = all->job;
    for (int position = rsd_source_position(all->job) + 2;
         position < chain->count && least != NOT_SCATTERED; position++) {
        const rsd_primitive *next = &chain->primitives[position];
        if (!may_split_at(next, RSD_PERMUTE, most) && !may_split_at(next, RSD_BORDER, most) &&
            !may_split_at(next, RSD_PAD, most))
            continue;
        const rsd_halves halves = rsd_halve(cx, all->job, position, 0);
        const probe first = probe_job(cx, all->tuning, halves.first);
        if (first.is_traced || first.scattering != NOT_SCATTERED)
            break;
        const probe second = probe_job(cx, all->tuning, halves.second);
        if (second.is_traced || second.scattering >= least)
            continue;
        jobs[0] = first.job;
        jobs[1] = second.job;
        least = second.scattering;
    }
    return least < all->scattering ? 2 : 1;
}

/* Lists the jobs of at most `room` passes, and returns their count. */
static int find_passes(rsd_context *cx, const probe *whole, int64_t elements, const rsd_job **jobs,
                       int room)
{
    /* An array between passes may be far larger than the result, after a tile or before a slice. */
    const rsd_tuning *tuning = whole->tuning;
    const int64_t excess = whole->is_traced ? tuning->traced_excess : tuning->tangled_excess;
    const int64_t most = rsd_min(elements, RSD_MAX_SIZE / 64 / excess) * excess;
    probe rest = *whole, first = {0};
    int count = 0;
    while (count + 1 < room && rest.may_be_tangled) {
        const rsd_job *after = split_off_first(cx, &rest, most, &first);
        if (!after)
            break;
        const probe second = probe_job(cx, tuning, after);
        if (!second.is_traced && 2 * (first.boxes + second.boxes) > rest.boxes)
            break;
        jobs[count++] = first.job;
        rest = second;
    }
    if (rest.scattering != NOT_SCATTERED && count + 2 <= room)
        return count + split_scattered(cx, &rest, most, jobs + count);
    if (rest.is_traced) {
        jobs[0] = whole->job;
        return 1;
    }
    jobs[count++] = rest.job;
    return count;
}

static bool takes_slowly(const probe *p)
{
    return p->is_awkward || p->takes_singly;
}

/* The job from a take on, if that is fast once the array before it is stored; or else NULL. */
static const rsd_job *split_off_take(rsd_context *cx, const probe *all, int position, probe *first)
{
    rsd_halves halves = rsd_halve(cx, all->job, position, 0);
    probe second = probe_job(cx, all->tuning, halves.second);
    if (takes_slowly(&second)) {
        halves = rsd_halve(cx, all->job, position, all->job->map.chain.primitives[position].axis);
        second = probe_job(cx, all->tuning, halves.second);
    }
    if (second.is_traced || takes_slowly(&second))
        return NULL;
    *first = probe_job(cx, all->tuning, halves.first);
    return first->is_traced ? NULL : halves.second;
}

/*
 * Splits at the earliest take from which the job is fast, and goes on with the takes before it.
 * Lists at most `room` jobs, and returns their count.
 */
static int split_at_takes(rsd_context *cx, const probe *all, int64_t elements, const rsd_job **jobs,
                          int room)
{
    jobs[0] = all->job;
    if (!takes_slowly(all) || room < 2)
        return 1;
    const rsd_chain *chain = &all->job->map.chain;
    for (int position = 0; position < chain->count; position++) {
        const rsd_primitive *next = &chain->primitives[position];
        if (next->kind != RSD_TAKE ||
            rsd_shape_size(next->in) / all->tuning->taken_excess > elements)
            continue;
        probe first;
        const rsd_job *second = split_off_take(cx, all, position, &first);
        if (!second)
            continue;
        const int count = split_at_takes(cx, &first, elements, jobs, room - 1);
        jobs[count] = second;
        return count + 1;
    }
    return 1;
}

/* Stores the result of the last take, for the steps after it. Returns the count of jobs. */
static int split_after_takes(rsd_context *cx, const probe *all, int64_t elements,
                             const rsd_job **jobs)
{
    const rsd_chain *chain = &all->job->map.chain;
    int position = chain->count;
    while (chain->primitives[position - 1].kind != RSD_TAKE)
        position--;
    if (position == chain->count)
        return 1;
    const int64_t taken = rsd_shape_size(chain->primitives[position].in);
    if (taken / all->tuning->taken_excess > elements)
        return 1;
    const rsd_halves halves = rsd_halve(cx, all->job, position, 0);
    /* The second job keeps the take if it needs the scales or pads from before that. */
    if (rsd_chain_has(&halves.second->map.chain, RSD_TAKE))
        return 1;
    const probe first = probe_job(cx, all->tuning, halves.first);
    const probe second = probe_job(cx, all->tuning, halves.second);
    if (first.is_traced || second.is_traced)
        return 1;
    const int count = split_at_takes(cx, &first, elements, jobs, MOST_PASSES / 2);
    return count + find_passes(cx, &second, elements, jobs + count, MOST_PASSES - count);
}

static int split_takes(rsd_context *cx, const probe *all, int64_t elements, const rsd_job **jobs)
{
    const int count = all->cuts_indices ? split_after_takes(cx, all, elements, jobs) : 1;
    return count > 1 ? count : split_at_takes(cx, all, elements, jobs, MOST_PASSES);
}

const rsd_passes *rsd_plan_passes(rsd_context *cx, const rsd_region *whole,
                                  const rsd_schedule_options *options)
{
    const probe all = probe_of(options->machine->tuning, whole);
    const int64_t elements = rsd_shape_size(whole->window.size);
    const rsd_job *jobs[MOST_PASSES];
    int count = 1;
    if (rsd_can_be_halved(all.job) && (all.may_be_tangled || all.scattering != NOT_SCATTERED))
        count = find_passes(cx, &all, elements, jobs, MOST_PASSES);
    else if (!all.job->map.concat)
        count = split_takes(cx, &all, elements, jobs);
    if (count == 1)
        return NULL;
    rsd_region *regions = RSD_NEW(cx, rsd_region, count);
    rsd_schedule *schedules = RSD_NEW(cx, rsd_schedule, count);
    int64_t largest = 0;
    for (int i = 0; i < count; i++) {
        regions[i] = region_of(cx, jobs[i]);
        rsd_make_schedule(cx, &regions[i], 1, options, &schedules[i]);
        largest = rsd_max(largest, i + 1 < count ? jobs[i]->destination->end_byte : 0);
    }
    const rsd_passes passes = {count, schedules, rsd_round_up(largest, RSD_LINE)};
    return RSD_COPY(cx, rsd_passes, &passes, 1);
}
