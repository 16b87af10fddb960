#include "schedule/strips.h"

#include "schedule/shifted.h"

enum {
    FILLED_RUN = 4 * RSD_LINE /* a strip's runs on its other side are this long, if they can be */
};

typedef struct planner {
    rsd_context *cx;
    const rsd_machine *machine;
    rsd_strips *strips;
    rsd_recoding **by_recoder;
} planner;

/* How a box is to be divided. `side` is the operand that lies in the recoder's array. */
typedef struct division {
    int side;
    int64_t bytes; /* of that array, for one strip */
    rsd_writing way;
} division;

static int64_t width_at(const rsd_box *box, int side)
{
    const rsd_job *job = rsd_job_of(box->map);
    if (side == RSD_DESTINATION || box->fill != 0)
        return job->destination->element.width;
    return job->source->element.width;
}

/* A box's loops by rising stride on one side. A strip has `turns` of the loop at `divided`. */
typedef struct cut {
    int count;
    int order[RSD_MAX_LOOPS];
    int divided;
    int64_t turns;
} cut;

static int64_t stride_at(const rsd_box *box, const cut *c, int position, int side)
{
    return rsd_abs(box->loops[c->order[position]].stride[side]);
}

static void order_loops(const rsd_strip_task *task, int side, cut *c)
{
    const rsd_box *box = &task->box;
    c->count = 0;
    for (int i = 0; i < box->loop_count; i++) {
        if (task->resolves_takes && rsd_moves_index(box->indirection, &box->loops[i]))
            continue;
        int at = c->count++;
        for (; at > 0 && stride_at(box, c, at - 1, side) > rsd_abs(box->loops[i].stride[side]);
             at--)
            c->order[at] = c->order[at - 1];
        c->order[at] = i;
    }
}

/* With no loop to divide, `divided` is their count. */
static void fit_loops(const rsd_box *box, division d, cut *c)
{
    int64_t span = width_at(box, d.side);
    for (c->divided = 0; c->divided < c->count; c->divided++) {
        const int64_t stride = stride_at(box, c, c->divided, d.side);
        const int64_t count = box->loops[c->order[c->divided]].count;
        c->turns = stride == 0 ? count : rsd_max(d.bytes - span, 0) / stride + 1;
        if (c->turns < count)
            return;
        span += stride * (count - 1);
    }
}

/* The position of the loop that goes on from a run of this length on one side; or -1. */
static int find_sequel(const rsd_box *box, const cut *c, int side, int64_t run)
{
    for (int position = 0; position < c->count; position++) {
        if (stride_at(box, c, position, side) == run)
            return position;
    }
    return -1;
}

/* Where the box transposes, a strip has to take in more to use whole lines on its other side. */
static void fill_lines(const planner *p, const rsd_box *box, division d, cut *c)
{
    const int other = d.side == RSD_SOURCE ? RSD_DESTINATION : RSD_SOURCE;
    int64_t run = width_at(box, other);
    int position = find_sequel(box, c, other, run);
    while (run < FILLED_RUN && position >= 0) {
        const int64_t count = box->loops[c->order[position]].count;
        const int64_t stride = rsd_max(stride_at(box, c, position, d.side), 1);
        const int64_t turns = rsd_min(rsd_min(count, rsd_ceil_div(FILLED_RUN, run)),
                                      p->machine->tuning->most_strip_bytes / stride);
        if (turns > 1 && (position > c->divided || (position == c->divided && turns > c->turns))) {
            c->divided = position;
            c->turns = turns;
        }
        run *= count;
        position = find_sequel(box, c, other, run);
    }
}

/* The loops within a strip keep the box's order, and the others go to the task. */
static void plan_shape(planner *p, rsd_strip_task *task, const cut *c, int64_t turns,
                       rsd_writing way, rsd_strip_shape *shape)
{
    rsd_box box = task->box;
    box.loops = RSD_COPY(p->cx, rsd_loop, box.loops, box.loop_count);
    box.indirection = task->resolves_takes ? NULL : box.indirection;
    for (int i = 0; i < box.loop_count; i++)
        box.loops[i].count = 1;
    for (int position = 0; position < rsd_min(c->divided + 1, c->count); position++) {
        const int i = c->order[position];
        box.loops[i].count = position == c->divided ? turns : task->box.loops[i].count;
    }
    box.loop_count = rsd_fuse_loops(box.loops, box.loop_count, box.map->operand_count);
    if (task->input)
        shape->source = rsd_span_of(&box, RSD_SOURCE, width_at(&box, RSD_SOURCE));
    for (int operand = RSD_SOURCE; operand < box.map->operand_count; operand++) {
        if (task->figure_mask >> operand & 1)
            shape->figures = rsd_span_of(&box, operand, sizeof(float));
    }
    rsd_schedule_shifted(p->cx, p->machine, box, way, &shape->schedule);
    p->strips->nontemporal |= shape->schedule.nontemporal;
}

static void list_outer_loops(rsd_context *cx, rsd_strip_task *task, const cut *c)
{
    const rsd_box *box = &task->box;
    task->loops = RSD_NEW(cx, rsd_loop, box->loop_count + 1);
    task->loops[0] = (rsd_loop){1, RSD_ZEROS(cx, int64_t, box->map->operand_count)};
    task->loop_count = 1;
    if (c->divided < c->count) {
        const rsd_loop *divided = &box->loops[c->order[c->divided]];
        task->loops->count = rsd_ceil_div(divided->count, c->turns);
        for (int s = 0; s < box->map->operand_count; s++)
            task->loops->stride[s] = divided->stride[s] * c->turns;
    }
    for (int position = c->divided + 1; position < c->count; position++)
        task->loops[task->loop_count++] = box->loops[c->order[position]];
    for (int i = 0; i < box->loop_count && task->resolves_takes; i++) {
        if (rsd_moves_index(box->indirection, &box->loops[i]))
            task->loops[task->loop_count++] = box->loops[i];
    }
    task->strip_count = rsd_loops_size(task->loops, task->loop_count);
}

static void divide(planner *p, rsd_strip_task *task, division d)
{
    const rsd_box *box = &task->box;
    if (d.side == RSD_SOURCE) {
        const rsd_box takes = {.indirection = box->indirection};
        const rsd_byte_range reach = rsd_span_of(&takes, RSD_SOURCE, 1);
        task->resolves_takes =
            (reach.end - reach.first) / p->machine->tuning->most_in_step > d.bytes;
    }
    cut c = {.turns = 1};
    order_loops(task, d.side, &c);
    fit_loops(box, d, &c);

    /* A line of scales stands for many rows, which would leave the cache before they are coded. */
    if (box->fill == 0 && !rsd_job_of(box->map)->reads_figure)
        fill_lines(p, box, d, &c);
    list_outer_loops(p->cx, task, &c);

    const int64_t rest = c.divided < c.count ? box->loops[c.order[c.divided]].count % c.turns : 0;
    plan_shape(p, task, &c, c.turns, d.way, &task->shapes[0]);
    task->shapes[1] = task->shapes[0];
    if (rest != 0)
        plan_shape(p, task, &c, rest, d.way, &task->shapes[1]);
}

static rsd_recoding *plan_recoding(planner *p, const rsd_recoder *recoder);

static uint32_t figure_mask_of(const rsd_job *job)
{
    uint32_t mask = job->reads_figure ? 1U << RSD_SOURCE : 0;
    for (int operand = RSD_FIRST_PARAMETER; operand < job->map.operand_count; operand++)
        mask |= (uint32_t)(rsd_array_of(job, operand)->place == RSD_IN_STRIP) << operand;
    return mask;
}

static int64_t stripe_elements(const rsd_recoder *recoder)
{
    return rsd_max(rsd_start_of_stripe(&recoder->groups, 1), 1);
}

static int64_t sheet_elements(const rsd_recoder *recoder)
{
    const rsd_groups *groups = &recoder->groups;
    return rsd_max(groups->extent[groups->axis] * groups->inner, 1);
}

/*
 * What a strip has a whole number of. Short stripes are boxes of their own, whose strips keep in
 * step with the others only if all have whole sheets.
 */
static int64_t granule_of(const rsd_tuning *tuning, const rsd_recoder *recoder)
{
    if (recoder->kind != RSD_MEASURE)
        return 1;
    return sheet_elements(recoder) <= tuning->strip_elements ? sheet_elements(recoder)
                                                             : stripe_elements(recoder);
}

/* What a reader should ask for at once. */
static int64_t bytes_offered(const rsd_recoding *input, bool reads_figure)
{
    const rsd_recoder *r = input->recoder;
    if (!reads_figure)
        return input->strip_units * r->result.unit_bytes;
    const int64_t sheets = input->strip_units / sheet_elements(r),
                  rest = input->strip_units % sheet_elements(r);
    const int64_t stripes = sheets * r->groups.counts[r->groups.axis] + rest / stripe_elements(r);
    return (input->is_surveyed ? 1 : stripes) * r->groups.in_stripe * (int64_t)sizeof(float);
}

/* A span may begin and end within a unit or a stripe. */
static void make_room_for(rsd_recoding *input, const rsd_strip_task *reader)
{
    const rsd_recoder *r = input->recoder;
    const rsd_strip_shape *shape = reader->shapes;
    const int64_t bytes = shape->source.end - shape->source.first;
    if (r->kind != RSD_MEASURE) {
        input->result_room = rsd_max(input->result_room, bytes + 2 * r->result.unit_bytes);
        return;
    }
    if (!rsd_job_of(reader->box.map)->reads_figure)
        input->input_room = rsd_max(input->input_room, bytes);

    /* Half of the room keeps earlier groups for a reader that lags by a strip. */
    const int64_t groups = (shape->figures.end - shape->figures.first) / (int64_t)sizeof(float);
    const int64_t room =
        input->is_surveyed ? r->groups.count : 4 * (groups + 2 * r->groups.in_stripe);
    input->group_room = rsd_max(input->group_room, rsd_min(room, r->groups.count));
}

/* With `d.bytes` 0, the recoder that the box reads says how much a strip should have. */
static void plan_task(planner *p, const rsd_box *box, division d, rsd_strip_task *task)
{
    *task = (rsd_strip_task){.box = *box};
    if (!rsd_recoder_of(box)) {
        divide(p, task, d);
        return;
    }
    rsd_recoding *input = plan_recoding(p, rsd_recoder_of(box));
    task->input = input;
    task->figure_mask = figure_mask_of(rsd_job_of(box->map));
    d.bytes = d.bytes > 0 ? d.bytes : bytes_offered(input, rsd_job_of(box->map)->reads_figure);
    divide(p, task, d);
    make_room_for(input, task);
}

static void find_reaches(rsd_context *cx, rsd_strip_task *task)
{
    const rsd_box *strip = &task->shapes->schedule.regions->boxes.items[0];
    task->reaches = RSD_NEW(cx, int64_t, task->loop_count);
    int64_t reach = rsd_span_of(strip, RSD_DESTINATION, width_at(strip, RSD_DESTINATION)).end;
    for (int i = 0; i < task->loop_count; i++) {
        task->reaches[i] = reach;
        reach += task->loops[i].stride[RSD_DESTINATION] * (task->loops[i].count - 1);
    }
}

/* The recoder follows the strips of its first job if those are whole `granule`s of its units. */
static void plan_first_job(planner *p, rsd_recoding *made, int64_t granule)
{
    const rsd_recoder *r = made->recoder;
    const division d = {RSD_DESTINATION, made->strip_units * r->input.unit_bytes, RSD_IN_CACHE};
    made->tasks = RSD_NEW(p->cx, rsd_strip_task, r->boxes.count);
    for (; made->task_count < r->boxes.count; made->task_count++) {
        rsd_strip_task *task = &made->tasks[made->task_count];
        plan_task(p, &r->boxes.items[made->task_count], d, task);
        find_reaches(p->cx, task);
        made->margin = rsd_max(made->margin, rsd_round_up(task->reaches[0], RSD_LINE));
        const int64_t step = task->loops->stride[RSD_DESTINATION];
        if (made->task_count == 0 && step > 0 && step % (granule * r->input.unit_bytes) == 0)
            made->strip_units = step / r->input.unit_bytes;
    }
}

static int64_t work_of(const planner *p, const rsd_recoder *r)
{
    const bool searches =
        r->kind == RSD_ENCODE &&
        rsd_searches(&rsd_block_formats[r->format], r->importance.place != RSD_NO_ARRAY);
    const int64_t cost = searches ? p->machine->tuning->search_cost : 1;
    return rsd_min(r->input.bytes, RSD_MAX_SIZE / cost) * cost;
}

static rsd_recoding *plan_recoding(planner *p, const rsd_recoder *r)
{
    const rsd_tuning *tuning = p->machine->tuning;
    rsd_strips *strips = p->strips;
    if (p->by_recoder[r->number])
        return p->by_recoder[r->number];
    rsd_recoding *made = p->by_recoder[r->number] = RSD_ZEROS(p->cx, rsd_recoding, 1);
    made->recoder = r;
    int64_t granule = granule_of(tuning, r);
    made->is_surveyed =
        r->kind == RSD_MEASURE && granule > tuning->most_strip_bytes / r->input.unit_bytes;
    granule = made->is_surveyed ? 1 : granule;
    const int64_t elements = r->kind == RSD_DECODE ? tuning->decoded_bytes / rsd_width(r->dtype)
                                                   : tuning->strip_elements;
    made->strip_units = rsd_max(elements / r->unit_elements / granule, 1) * granule;
    plan_first_job(p, made, granule);
    made->input_room = made->strip_units * r->input.unit_bytes;

    made->number = strips->recoding_count;
    strips->recodings =
        rsd_make_room(p->cx, strips->recodings, made->number, sizeof(rsd_recoding *));
    strips->recodings[strips->recoding_count++] = made;
    strips->work = rsd_min(strips->work + work_of(p, r), RSD_MAX_SIZE);
    return made;
}

static int64_t reserve(rsd_context *cx, int64_t *used, int64_t count, int64_t size)
{
    const int64_t at = *used;
    *used = rsd_product(cx, at + rsd_round_up(rsd_product(cx, count, size), RSD_LINE), 1);
    return at;
}

static void lay_out_workspace(rsd_context *cx, rsd_strips *strips)
{
    int64_t *own = &strips->thread_bytes;
    (void)reserve(cx, own, strips->recoding_count, RSD_RECODING_STATE);
    for (int i = 0; i < strips->recoding_count; i++) {
        rsd_recoding *made = strips->recodings[i];
        const int64_t room = rsd_min(made->input_room, made->recoder->input.bytes);
        if (made->recoder->source < 0)
            made->input_at = reserve(cx, own, 1, room + 2 * made->margin) + made->margin;
        made->result_at = reserve(cx, own, 1, made->result_room);
        made->group_room = rsd_round_up(made->group_room, RSD_LINE / sizeof(float));
        made->figures_at =
            reserve(cx, own, made->group_room, (RSD_GROUP_FIGURES + 2) * sizeof(float));
        if (made->is_surveyed)
            made->survey_at =
                reserve(cx, &strips->shared_bytes, made->group_room, 2 * sizeof(int32_t));
    }
}

static bool reads_recoder(const rsd_map *map)
{
    bool reads = rsd_job_of(map)->recoder != NULL;
    for (int i = 0; i < (map->concat ? map->concat->count : 0); i++)
        reads |= reads_recoder(map->concat->pieces[i]);
    return reads;
}

static void plan_region(planner *p, rsd_region *region, int destination, rsd_writing way)
{
    rsd_strips *strips = p->strips;
    const rsd_boxes boxes = region->boxes;
    region->boxes = (rsd_boxes){0, RSD_NEW(p->cx, rsd_box, boxes.count)};
    for (const rsd_box *box = boxes.items; box < boxes.items + boxes.count; box++) {
        if (!rsd_recoder_of(box)) {
            region->boxes.items[region->boxes.count++] = *box;
            continue;
        }
        strips->tasks =
            rsd_make_room(p->cx, strips->tasks, strips->task_count, sizeof *strips->tasks);
        rsd_strip_task *task = &strips->tasks[strips->task_count++];
        plan_task(p, box, (division){RSD_SOURCE, 0, way}, task);
        task->destination = destination;
        const int64_t written =
            rsd_loops_size(box->loops, box->loop_count) * box->map->element_width;
        strips->work = rsd_min(strips->work + written, RSD_MAX_SIZE);
    }
}

const rsd_strips *rsd_plan_strips(rsd_context *cx, const rsd_job_list *jobs, rsd_region *regions,
                                  int region_count, const rsd_schedule_options *options)
{
    planner p = {cx, options->machine, RSD_ZEROS(cx, rsd_strips, 1),
                 RSD_ZEROS(cx, rsd_recoding *, jobs->recoders->number + 1)};
    for (int r = 0; r < region_count; r++) {
        if (regions[r].is_traced && reads_recoder(&regions[r].output.job->map))
            rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                     "the steps after %s cut the tensor into too many boxes; run them in a "
                     "conversion of their own",
                     jobs->recoders->name);
        if (!regions[r].is_traced)
            plan_region(&p, &regions[r], r, rsd_writing_for(options, &regions[r]));
    }
    p.strips->go_in_step = p.strips->task_count <= p.machine->tuning->most_in_step;
    lay_out_workspace(cx, p.strips);
    return p.strips->task_count > 0 ? p.strips : NULL;
}
