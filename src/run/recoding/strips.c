#include "run/recoding/strips.h"

#include "job/indices.h"

_Static_assert(sizeof(rsd_holdings) <= RSD_RECODING_STATE, "the planner leaves this much room");

static bool holds(rsd_range held, rsd_range wanted)
{
    return held.first <= wanted.first && wanted.end <= held.end;
}

static rsd_range bytes_of(rsd_interim array, rsd_range units)
{
    return (rsd_range){units.first * array.unit_bytes,
                       rsd_min(units.end * array.unit_bytes, array.bytes)};
}

static void make_result(rsd_strip_worker *w, const rsd_recoding *of, rsd_range units)
{
    const rsd_recoder *r = of->recoder;
    const rsd_kernels *kernels = w->worker->kernels;
    char *out = w->share->own + of->result_at;
    rsd_holdings_of(w, of)->result = bytes_of(r->result, units);
    while (units.first < units.end) {
        const rsd_range now = rsd_first_strip(of, units), bytes = bytes_of(r->input, now);
        const char *in = rsd_hold_input(w, of, bytes);
        if (r->kind == RSD_PACK)
            kernels->pack_bits(out, in, bytes.end - bytes.first, rsd_dtypes[r->dtype].bits);
        else if (r->kind == RSD_UNPACK)
            kernels->unpack_bits(out, in, bytes.end - bytes.first, rsd_dtypes[r->dtype].bits);
        else
            r->runner->make(w, r, out, in, now);
        out += (now.end - now.first) * r->result.unit_bytes;
        units.first = now.end;
    }
}

static const char *hold_result(rsd_strip_worker *w, const rsd_recoding *of, rsd_range bytes)
{
    if (of->recoder->kind == RSD_MEASURE)
        return rsd_hold_input(w, of, bytes);
    const rsd_range *held = &rsd_holdings_of(w, of)->result;
    const int64_t unit = of->recoder->result.unit_bytes;
    if (!holds(*held, bytes))
        make_result(w, of, (rsd_range){bytes.first / unit, rsd_ceil_div(bytes.end, unit)});
    return w->share->own + of->result_at + (bytes.first - held->first);
}

/* Changes the addresses of the operands among a recoder's figures to lie in the workspace. */
static void hold_figures(rsd_strip_worker *w, const rsd_strip_task *task,
                         const rsd_strip_shape *shape, int64_t *address)
{
    const rsd_recoding *of = task->input;
    const rsd_job *job = rsd_job_of(task->box.map);
    const int64_t width = sizeof(float);
    for (int operand = RSD_SOURCE; operand < job->map.operand_count; operand++) {
        if (!(task->figure_mask >> operand & 1))
            continue;
        of->recoder->runner->hold_groups(
            w, of,
            (rsd_range){(address[operand] + shape->figures.first) / width,
                        (address[operand] + shape->figures.end) / width});
        const int figure = operand == RSD_SOURCE ? job->figure : rsd_array_of(job, operand)->figure;
        address[operand] +=
            of->figures_at +
            (figure * of->group_room - rsd_holdings_of(w, of)->groups.first) * width;
    }
}

/* `turn` is that of the divided loop. */
static void run_strip(rsd_strip_worker *w, const rsd_strip_task *task, int64_t turn,
                      const int64_t *start, char *destination)
{
    const rsd_strip_shape *shape = &task->shapes[turn == task->loops->count - 1];
    int64_t address[RSD_MAX_OPERANDS];
    memcpy(address, start, (size_t)task->box.map->operand_count * sizeof *start);
    if (task->resolves_takes && !rsd_resolve_takes(&task->box, NULL, w->worker->operands, address))
        return;
    const char *source = task->input ? w->share->own : NULL;
    if (task->input && task->figure_mask != 0)
        hold_figures(w, task, shape, address);
    if (task->input && !rsd_job_of(task->box.map)->reads_figure) {
        source = hold_result(w, task->input,
                             (rsd_range){address[RSD_SOURCE] + shape->source.first,
                                         address[RSD_SOURCE] + shape->source.end});
        address[RSD_SOURCE] = -shape->source.first;
    }
    rsd_run_shifted(w->worker, &shape->schedule, address, source, destination);
}

/* The strips of a first job that write some of `bytes`, where addresses count from its buffer. */
typedef struct filling {
    rsd_strip_worker *w;
    const rsd_strip_task *task;
    rsd_range bytes;
    char *buffer;
    int64_t address[RSD_MAX_OPERANDS];
    bool may_lose; /* only a packing's first job is audited, and no packing lies within another */
} filling;

static void move_along(filling *f, const rsd_loop *loop, int64_t turns)
{
    for (int s = 0; s < f->task->box.map->operand_count; s++)
        f->address[s] += turns * loop->stride[s];
}

/* A strip that overhangs runs for several ranges, and its loss counts where it starts. */
static void fill_strip(filling *f, int64_t turn)
{
    restride_loss *loss = &f->w->worker->findings->loss;
    const bool is_repeat = f->may_lose && f->address[RSD_DESTINATION] < f->bytes.first;
    if (is_repeat)
        f->w->loss_before = *loss;
    run_strip(f->w, f->task, turn, f->address, f->buffer);
    if (is_repeat)
        *loss = f->w->loss_before;
}

static void fill_from_level(filling *f, int level)
{
    const rsd_loop *loop = &f->task->loops[level];
    const int64_t stride = rsd_max(loop->stride[RSD_DESTINATION], 1);
    const int64_t at = f->address[RSD_DESTINATION],
                  gap = f->bytes.first - at - f->task->reaches[level];
    const int64_t first = gap < 0 ? 0 : gap / stride + 1;
    const int64_t end = rsd_min(loop->count, rsd_ceil_div(rsd_max(f->bytes.end - at, 0), stride));
    for (int64_t turn = first; turn < end; turn++) {
        move_along(f, loop, turn);
        if (level > 0)
            fill_from_level(f, level - 1);
        else
            fill_strip(f, turn);
        move_along(f, loop, -turn);
    }
}

static void run_first_job(rsd_strip_worker *w, const rsd_recoding *of, rsd_range bytes)
{
    filling f;
    f.w = w;
    f.may_lose = of->recoder->kind == RSD_PACK;
    f.bytes = (rsd_range){of->margin, of->margin + bytes.end - bytes.first};
    f.buffer = w->share->own + of->input_at - of->margin;
    for (f.task = of->tasks; f.task < of->tasks + of->task_count; f.task++) {
        const rsd_box *box = &f.task->box;
        memcpy(f.address, box->start, (size_t)box->map->operand_count * sizeof *box->start);
        f.address[RSD_DESTINATION] += of->margin - bytes.first;
        fill_from_level(&f, f.task->loop_count - 1);
    }
}

/*
 * While the kernels work on these bytes, they ask for as many that follow. Values that get computed
 * scales are read twice, first for their range, so each of those passes asks for half.
 */
static void prefetch_after(rsd_strip_worker *w, const rsd_recoding *of, const char *data,
                           int64_t size)
{
    const rsd_recoder *r = of->recoder;
    rsd_prefetcher *prefetcher = &w->worker->prefetcher;
    if (prefetcher->pattern == w->ahead && prefetcher->bases[0] == (uintptr_t)data)
        return;
    const bool reads_twice = r->kind == RSD_MEASURE && !of->is_surveyed;
    const int64_t round_elements = r->kind == RSD_DECODE ? RSD_LARGEST_BLOCK : RSD_BATCH;
    const int64_t hop = 2 * RSD_LINE, turn_bytes = 4 * hop;
    const int64_t turns = rsd_min(rsd_ceil_div(size, turn_bytes), INT32_MAX);
    w->ahead[0] = (rsd_prefetch_pattern){size, turns * hop, RSD_LINE, hop, (int32_t)turns, 0};
    prefetcher->bases[0] = (uintptr_t)data;
    prefetcher->credit = 0;
    prefetcher->nearest = false;
    prefetcher->rate = (int32_t)(round_elements * RSD_TURN / turn_bytes * r->input.unit_bytes /
                                 r->unit_elements / (reads_twice ? 2 : 1));
    rsd_start_pattern(prefetcher, w->ahead);
}

const char *rsd_hold_input(rsd_strip_worker *w, const rsd_recoding *of, rsd_range bytes)
{
    const rsd_recoder *r = of->recoder;
    if (r->source >= 0) {
        const char *data =
            (const char *)w->worker->sources[r->source].data + r->origin + bytes.first;
        prefetch_after(w, of, data, bytes.end - bytes.first);
        return data;
    }
    rsd_range *held = &rsd_holdings_of(w, of)->input;
    if (!holds(*held, bytes)) {
        run_first_job(w, of, bytes);
        *held = bytes;
    }
    return w->share->own + of->input_at + (bytes.first - held->first);
}

static void run_task(rsd_strip_worker *w, const rsd_strip_task *task, rsd_range strips)
{
    const int operand_count = task->box.map->operand_count, count = task->loop_count;
    int64_t index[RSD_MAX_LOOPS], address[RSD_MAX_OPERANDS];
    index[0] = 0; /* there is always such a loop */
    memcpy(address, task->box.start, (size_t)operand_count * sizeof *address);
    rsd_seek(task->loops, count, strips.first, index, address, operand_count);
    for (int64_t strip = strips.first; strip < strips.end; strip++) {
        run_strip(w, task, index[0], address, w->worker->destinations[task->destination].data);
        rsd_advance(task->loops, count, index, address, operand_count);
    }
}

static void run_tasks(rsd_strip_worker *w, const rsd_strips *strips)
{
    const rsd_relay_share *share = w->share;
    int64_t turns = 1;
    for (int i = 0; i < strips->task_count && strips->go_in_step && strips->task_count > 1; i++)
        turns =
            rsd_max(turns, rsd_min(strips->tasks[i].strip_count / share->part_count, INT32_MAX));
    for (int64_t turn = 0; turn < turns; turn++) {
        for (int i = 0; i < strips->task_count; i++) {
            const rsd_range all = {0, strips->tasks[i].strip_count};
            const rsd_range own =
                rsd_share_of(all, share->part, share->part_count, strips->go_in_step ? 0 : i);
            run_task(w, &strips->tasks[i], rsd_share_of(own, turn, turns, 0));
        }
    }
}

void rsd_run_strips(rsd_worker *worker, const void *schedule, const rsd_relay_share *share)
{
    const rsd_strips *strips = schedule;
    const rsd_bound_operands *common = worker->operands;
    rsd_bound_operands operands = *common;
    operands.strips = share->own;
    worker->operands = &operands;
    rsd_strip_worker w = {worker, share, .ahead = {{0}}};
    memset(share->own, 0, (size_t)strips->recoding_count * RSD_RECODING_STATE);
    if (share->survey)
        share->survey->recoder->runner->survey(&w, share->survey);
    else
        run_tasks(&w, strips);
    if (strips->nontemporal)
        worker->kernels->fence();
    worker->operands = common;
    worker->prefetcher = (rsd_prefetcher){0};
}
