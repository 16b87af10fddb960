#include "run/conversion.h"

#include "run/audit.h"

typedef struct buffers {
    rsd_chunks stages, calls;
} buffers;

static int64_t row_step(const rsd_stretch *stretch, int operand)
{
    return stretch->rows > 1 ? stretch->op->move.loops[0].stride[operand] : 0;
}

/*
 * Parameters are set field by field. Copying a struct that was just written has to wait until those
 * stores leave the processor, which is only after all the streamed ones before them.
 */
static void find_parameter(const rsd_worker *worker, const rsd_stretch *stretch,
                           rsd_parameter_source source, rsd_row_parameter *parameter)
{
    parameter->values =
        source.single != 0 ? &worker->operands->singles[source.single - 1] : source.value;
    parameter->varies = false;
    parameter->row_step = 0;
    if (source.operand == 0)
        return;
    const char *run = stretch->bases[source.operand] + stretch->offsets[source.operand];
    parameter->values = (const float *)(const void *)run;
    parameter->varies = stretch->op->conversion->varying >> source.operand & 1;
    parameter->row_step = row_step(stretch, source.operand) / (int64_t)sizeof(float);
}

/* Kernels read a whole batch of parameters, so those of a shorter stretch move to `padded`. */
static void fit_parameter(const rsd_stretch *stretch, rsd_row_parameter *parameter,
                          float padded[RSD_BATCH])
{
    if (stretch->count >= RSD_BATCH) {
        parameter->values += stretch->first;
        return;
    }
    for (int64_t i = 0; i < RSD_BATCH; i++)
        padded[i] = parameter->values[i < stretch->count ? i : 0];
    parameter->values = padded;
    parameter->row_step = 0;
}

/* A chunk may end within a line, or a buffer start there. */
static bool may_stream(const rsd_stretch *stretch, const void *out, const rsd_rows *rows, int width)
{
    return stretch->nontemporal &&
           ((uintptr_t)out | (uintptr_t)(rows->out_step | stretch->count * width)) % RSD_LINE == 0;
}

static void run_stages(rsd_worker *worker, const rsd_stretch *stretch, void *out, const void *in,
                       buffers *between)
{
    const rsd_fused_stages *fused = &worker->task->traits.fused;
    rsd_rows rows;
    rows.length = rsd_max(stretch->count, RSD_BATCH);
    rows.count = stretch->rows;
    rows.in_step = row_step(stretch, RSD_IN);
    for (int i = 0; i < fused->count; i++) {
        const rsd_stage *stage = fused->stages[i];
        bool last = i == fused->count - 1;
        void *result = last ? out : between->stages.bytes[i % 2];
        float padded[2][RSD_BATCH];
        for (int o = 0; o < 2; o++) {
            find_parameter(worker, stretch, stage->parameters[o], &rows.parameters[o]);
            if (rows.parameters[o].varies)
                fit_parameter(stretch, &rows.parameters[o], padded[o]);
        }
        rows.table = stage->table ? rsd_locate_array(stage->table, worker->operands) : NULL;
        rows.out_step = last ? row_step(stretch, RSD_OUT) : rows.length * stage->routine.out_width;
        rows.nontemporal = last && may_stream(stretch, out, &rows, stage->routine.out_width);
        rsd_run_routine(worker->kernels, &stage->routine, result, in, &rows, &between->calls,
                        &worker->prefetcher);
        if (stage->audit)
            rsd_audit_stage(worker, stage, stretch, result, in, &rows, &between->calls);
        in = result;
        rows.in_step = rows.out_step;
    }
}

static void run_short(rsd_worker *worker, const rsd_stretch *stretch, void *out, const void *in,
                      buffers *between)
{
    const rsd_fused_stages *fused = &worker->task->traits.fused;

    /* The stages use just the start of their chunks, so the far ends spare the stack two arrays. */
    char *padded_in = between->stages.bytes[0] + RSD_CHUNK_BYTES;
    char *padded_out = between->stages.bytes[1] + RSD_CHUNK_BYTES;
    memset(padded_in, 0, RSD_CHUNK_ROOM - RSD_CHUNK_BYTES);
    memcpy(padded_in, in, (size_t)(stretch->count * fused->stages[0]->routine.in_width));
    run_stages(worker, stretch, padded_out, padded_in, between);
    memcpy(out, padded_out,
           (size_t)(stretch->count * fused->stages[fused->count - 1]->routine.out_width));
}

/* Moves along the op's first loop, whose turns are the rows. */
static void skip_rows(rsd_stretch *stretch, int64_t rows, int operand_count)
{
    for (int s = 0; stretch->op->move.loop_count > 0 && s < operand_count; s++)
        stretch->offsets[s] += rows * stretch->op->move.loops[0].stride[s];
}

static void take_shortcut(rsd_worker *worker, const rsd_stretch *stretch, char *out)
{
    const rsd_stage *stage = worker->task->traits.fused.stages[0];
    const rsd_shortcut *shortcut = stretch->op->conversion->shortcut;
    rsd_rows rows = {stretch->op->move.n[0], stretch->rows, row_step(stretch, RSD_OUT),
                     .in_step = row_step(stretch, RSD_IN) >> shortcut->packed};
    for (int o = 0; o < 2; o++)
        find_parameter(worker, stretch, stage->parameters[o], &rows.parameters[o]);
    out += stretch->offsets[RSD_OUT];
    rows.nontemporal = may_stream(stretch, out, &rows, stage->routine.out_width);
    shortcut->run(out, stretch->bases[RSD_IN] + (stretch->offsets[RSD_IN] >> shortcut->packed),
                  &rows, &stage->routine.calls->constants, &worker->prefetcher);
}

/* Notes the present row's parameters in the table. False if they, and the task, are as before. */
static bool renew_key(rsd_worker *worker, const rsd_stretch *stretch)
{
    rsd_stage_table *table = &worker->table;
    bool is_new = table->task != worker->task;
    table->task = worker->task;
    for (int s = RSD_FIRST_PARAMETER; s < worker->job->map.operand_count; s++) {
        if (!(worker->task->traits.parameter_mask >> s & 1))
            continue;
        const char *value = stretch->bases[s] + stretch->offsets[s];
        is_new = is_new || memcmp((const char *)&table->parameters[s], value, sizeof(float)) != 0;
        memcpy(&table->parameters[s], value, sizeof(float));
    }
    return is_new;
}

static void tabulate(rsd_worker *worker, const rsd_stretch *stretch, buffers *between)
{
    rsd_stage_table *table = &worker->table;
    const rsd_box_traits *traits = &worker->task->traits;
    const bool has_nibbles = rsd_tabulates_nibbles(traits);
    const uint8_t last_code = traits->in_packed ? 15 : UINT8_MAX;
    _Alignas(RSD_LINE) uint8_t codes[RSD_TABLE_ENTRIES];
    uint8_t code = 0, differences = 0;
    for (int i = 0; i < RSD_TABLE_ENTRIES; i++, code++)
        codes[i] = code & last_code;
    rsd_stretch all = *stretch;
    all.first = 0;
    all.count = has_nibbles ? RSD_BATCH : RSD_TABLE_ENTRIES;
    all.rows = 1;
    all.nontemporal = false;
    run_stages(worker, &all, table->entries, codes, between);
    if (has_nibbles || traits->out_width == 2) {
        table->kernel = has_nibbles ? RSD_KERNEL_look_up_nibbles : RSD_KERNEL_look_up16;
        return;
    }
    for (int i = 0; i < RSD_TABLE_ENTRIES; i++)
        differences |= table->entries[i] ^ table->entries[0] ^ codes[i];
    table->kernel = differences == 0 ? RSD_KERNEL_flip_bits : RSD_KERNEL_look_up8;
}

static void run_by_table(rsd_worker *worker, rsd_stretch *stretch, char *out, buffers *between)
{
    static const float first_row = 0;
    const rsd_stage_table *table = &worker->table;
    if (renew_key(worker, stretch))
        tabulate(worker, stretch, between);
    rsd_rows rows = {stretch->count, stretch->rows, row_step(stretch, RSD_OUT),
                     row_step(stretch, RSD_IN), .table = table->entries};
    rows.parameters[RSD_TABLE_ROW].values = rows.parameters[RSD_SCALE].values = &first_row;
    out += stretch->offsets[RSD_OUT];
    rows.nontemporal = may_stream(stretch, out, &rows, worker->task->traits.out_width);
    worker->kernels->arithmetic->elements[table->kernel](
        out, stretch->bases[RSD_IN] + stretch->offsets[RSD_IN], &rows,
        &(rsd_constants){.mask = table->entries[0]}, &worker->prefetcher);
}

static void run_rows(rsd_worker *worker, rsd_stretch *stretch, buffers *between)
{
    const rsd_fused_stages *fused = &worker->task->traits.fused;
    const rsd_tile_op *op = stretch->op;
    char *out = op->ends[RSD_OUT].operand == RSD_SCRATCH ? worker->scratch : worker->destination;
    const int64_t length = op->move.n[0];
    stretch->count = length;
    if (op->conversion->shortcut) {
        take_shortcut(worker, stretch, out);
        return;
    }
    if (op->conversion->tabulates) {
        run_by_table(worker, stretch, out, between);
        return;
    }
    for (int64_t at = 0; at < length; at += stretch->count) {
        stretch->first = at;
        stretch->count = rsd_next_chunk(length - at, op->conversion->chunk);
        char *to = out + stretch->offsets[RSD_OUT] +
                   at * fused->stages[fused->count - 1]->routine.out_width;
        const char *from = stretch->bases[RSD_IN] + stretch->offsets[RSD_IN] +
                           at * fused->stages[0]->routine.in_width;
        if (length < RSD_BATCH)
            run_short(worker, stretch, to, from, between);
        else
            run_stages(worker, stretch, to, from, between);
    }
}

void rsd_run_conversion(rsd_worker *worker, rsd_stretch *stretch)
{
    const rsd_tile_op *op = stretch->op;
    const int operand_count = worker->job->map.operand_count, has_rows = op->move.loop_count > 0;
    const int64_t rows = has_rows ? op->move.loops[0].count : 1;
    const rsd_loop *outer = op->move.loops + has_rows;
    const int outer_count = op->move.loop_count - has_rows;
    buffers between;
    int64_t index[RSD_MAX_LOOPS];
    rsd_seek(outer, outer_count, 0, index, stretch->offsets, operand_count);
    do {
        for (int64_t row = 0; row < rows; row += stretch->rows) {
            stretch->rows = rsd_min(op->move.n[1], rows - row);
            run_rows(worker, stretch, &between);
            if (stretch->rows < rows)
                skip_rows(stretch, stretch->rows, operand_count);
        }
        if (stretch->rows < rows)
            skip_rows(stretch, -rows, operand_count);
    } while (rsd_advance(outer, outer_count, index, stretch->offsets, operand_count));
}
