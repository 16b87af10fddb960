#include "schedule/joint.h"

#include "schedule/moves/choose.h"
#include "schedule/nibbles.h"

/* Some members of a bundle that fill short periods, and where each byte of those comes from. */
typedef struct joint {
    rsd_context *cx;
    rsd_company company;
    rsd_task *tasks[RSD_MAX_BUNDLE]; /* of its boxes */
    int leader;                      /* one that reads the source; offsets count from its start */
    rsd_stencil stencil;
} joint;

/* Whether a box copies the leader's source in step with it, or a fill that stays the same. */
static bool keeps_step(const rsd_box *box, const rsd_box *leader, int64_t period)
{
    const rsd_job *job = rsd_job_of(box->map);
    const rsd_fill *fill = &job->fills[box->fill];
    if (rsd_box_converts(box) || (box->fill == 0 ? box->map != leader->map : !fill->bytes))
        return false;
    const rsd_loop *theirs = leader->loops + rsd_loops_within(leader, period);
    for (int i = rsd_loops_within(box, period); i < box->loop_count; i++, theirs++) {
        if (box->loops[i].stride[RSD_SOURCE] != (box->fill == 0 ? theirs->stride[RSD_SOURCE] : 0))
            return false;
    }
    return true;
}

static void trace_box(joint *j, const rsd_box *box, int width)
{
    const rsd_fill *fills = rsd_job_of(box->map)->fills;
    const int64_t first = box->fill == 0 ? j->company.boxes[j->leader].start[RSD_SOURCE] : 0;
    const int inner = rsd_loops_within(box, j->stencil.size);
    int64_t index[RSD_MAX_LOOPS], written = 0;
    int64_t at[2] = {[RSD_OUT] =
                         box->start[RSD_DESTINATION] - j->company.boxes->start[RSD_DESTINATION],
                     [RSD_IN] = box->start[RSD_SOURCE] - first};
    rsd_seek(box->loops, inner, 0, index, at, 2);
    do {
        int64_t *from = j->stencil.from + at[RSD_OUT];
        for (int i = 0; i < width; i++)
            from[i] = box->fill == 0 ? at[RSD_IN] + i
                                     : rsd_fixed_byte(fills[box->fill].bytes[at[RSD_IN] + i]);
        written += width;
        if (written != box->tail.run)
            continue;
        for (int64_t i = 0; i < box->tail.length; i++)
            from[width + i] = rsd_fixed_byte(fills[box->tail.fill].bytes[i % width]);
        written = 0;
    } while (rsd_advance(box->loops, inner, index, at, 2));
}

/* False unless the first of these boxes and some others make a joint with this period. */
static bool find_joint(joint *j, rsd_boxes boxes, rsd_task *const *tasks, int64_t period)
{
    const rsd_company *c = &j->company;
    if (!rsd_find_company(j->cx, boxes, period, &j->company))
        return false;
    j->leader = 0;
    while (j->leader + 1 < c->count && c->boxes[j->leader].fill != 0)
        j->leader++;
    const rsd_box *leader = &c->boxes[j->leader];
    if (leader->fill != 0)
        return false;
    j->stencil.size = period;
    for (int i = 0; i < c->count; i++) {
        j->tasks[i] = tasks[c->members[i]];
        if (!keeps_step(&c->boxes[i], leader, period))
            return false;
        trace_box(j, &c->boxes[i], j->tasks[i]->traits.out_width);
    }
    return true;
}

/* The move of a box's loops from the stride `least` on, for a tile of `size` addresses. */
static rsd_move_request request_of(const joint *j, int member, int64_t least, int64_t size)
{
    const rsd_box *box = &j->company.boxes[member];
    const int first = rsd_loops_within(box, least), count = rsd_loops_within(box, size) - first;
    rsd_loop *loops = RSD_COPY(j->cx, rsd_loop, box->loops + first, count);
    if (count > 0)
        loops[count - 1].count =
            rsd_min(loops[count - 1].count, rsd_ceil_div(size, loops[count - 1].stride[RSD_OUT]));
    const rsd_box_traits *traits = &j->tasks[member]->traits;
    return (rsd_move_request){traits->machine, count, loops, .width = traits->out_width};
}

static int64_t cost_apart(const joint *j, int64_t size)
{
    int64_t cost = 0;
    for (int i = 0; i < j->company.count; i++) {
        rsd_move_request request = request_of(j, i, 0, size);
        request.tail = j->tasks[i]->traits.tail;
        request.tail_value = j->tasks[i]->traits.job->fills[request.tail.fill].bytes;
        request.tail_width = request.width;
        request.surroundings = j->tasks[i]->traits.surroundings;
        cost += rsd_move_cost(request);
    }
    return cost;
}

/* Unpacks all that a move spans as one run, and says where that is. False if it is too long. */
static bool unpack_span(rsd_builder *b, const rsd_move_request *m, rsd_site *in)
{
    const rsd_range span = rsd_span_of_stencil(m->stencil);
    rsd_footprint runs;
    rsd_find_footprint(m->loops, m->count, RSD_IN, span.end - span.first,
                       b->traits->machine->tuning->unpacked_gap, &runs);
    if (runs.count > 0 || !rsd_scratch_holds(b, runs.length, 0))
        return false;
    const int32_t lead = -(int32_t)(runs.start + span.first);
    rsd_loop run = {runs.length, (int64_t[]){1, 1}};
    rsd_move_request unpacking = {m->machine, 1, &run, .width = 1};
    (void)rsd_add_nibble_op(b, RSD_OP_UNPACK, &unpacking,
                            (rsd_site){RSD_SCRATCH, b->parameters_end},
                            (rsd_site){RSD_SOURCE, -lead});
    *in = (rsd_site){RSD_SCRATCH, b->parameters_end + lead};
    return true;
}

/* For one shape of tile. False if its members do better apart. */
static bool plan_joint(const joint *j, int shape, int64_t size)
{
    const rsd_task *leader = j->tasks[j->leader];
    rsd_builder b = {j->cx, &leader->traits, .parameters_end = leader->traits.staged_bytes};
    rsd_move_request request = request_of(j, j->leader, j->stencil.size, size);
    request.stencil = &j->stencil;
    rsd_site in = {RSD_SOURCE, 0};
    if (leader->traits.in_packed && !unpack_span(&b, &request, &in))
        return false;
    rsd_move move;
    const int64_t most = cost_apart(j, size);
    if (!rsd_plan_stencil(j->cx, &request, most, &move))
        return false;
    move.name = "joint spread";
    const int64_t back =
        j->company.boxes->start[RSD_DESTINATION] - leader->box.start[RSD_DESTINATION];
    rsd_add_op(&b, RSD_OP_MOVE, (rsd_site){RSD_DESTINATION, (int32_t)back}, in)->move = move;
    for (int i = 0; i < j->company.count; i++)
        j->tasks[i]->pipelines[shape] = i == j->leader ? b.pipeline : (rsd_pipeline){0};
    return true;
}

/* Tries the periods that start with the first of these boxes, and the longest first. */
static bool join_from_first(joint *j, rsd_boxes boxes, rsd_task *const *tasks,
                            const rsd_bundle *bundle)
{
    const rsd_box *first = boxes.items;
    const int64_t longest = rsd_min(RSD_LONGEST_STENCIL, bundle->tile_size[0] - 1);
    for (int i = rsd_loops_within(first, longest + 1) - 1; i >= 0; i--) {
        if (!find_joint(j, boxes, tasks, first->loops[i].stride[RSD_DESTINATION]) ||
            !plan_joint(j, 0, bundle->tile_size[0]))
            continue;
        /* Where the last tile is too short for a spread, its members stay apart. */
        (void)plan_joint(j, 1, bundle->tile_size[1]);
        return true;
    }
    return false;
}

void rsd_plan_joint_spreads(rsd_context *cx, const rsd_company *all, const rsd_bundle *bundle,
                            rsd_task *tasks)
{
    joint *j = RSD_NEW(cx, joint, 1);
    j->cx = cx;
    uint32_t joined = 0;
    for (int first = 0; first < all->count; first++) {
        if (joined >> first & 1)
            continue;
        rsd_box boxes[RSD_MAX_BUNDLE];
        rsd_task *theirs[RSD_MAX_BUNDLE];
        int count = 0;
        for (int k = 0; k < all->count; k++) {
            const int i = (first + k) % all->count;
            if (joined >> i & 1)
                continue;
            boxes[count] = all->boxes[i];
            theirs[count++] = &tasks[i];
        }
        if (!join_from_first(j, (rsd_boxes){count, boxes}, theirs, bundle))
            continue;
        for (int i = 0; i < j->company.count; i++)
            joined |= 1U << (j->tasks[i] - tasks);
    }
}
