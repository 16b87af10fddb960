/*
 * An audit does as little as the values allow. A screen of the stored inputs may show that there is
 * nothing to find. Otherwise a tally counts the values in vectors, and finds their largest error.
 * Single values are examined only to say where that error lies, or which value is refused.
 */
#include "run/audit.h"

#include "job/audit.h"
#include "kernels/numbers.h"

#include <math.h>

/* Some elements of a stretch, row after row, with their values as one of the stage's audits sees
 * them. */
typedef struct sample {
    rsd_worker *worker;
    const rsd_stage *stage;
    const rsd_stretch *stretch;
    const rsd_audit *audit;
    int64_t start, count; /* among the stretch's elements */
    rsd_audited_values values;
} sample;

static const rsd_audit_kernels *kernels_of(const sample *s)
{
    return &s->worker->kernels->arithmetic->audits;
}

/* What each row adds to the index in the source. */
static int64_t index_step(const sample *s)
{
    return s->stretch->rows > 1
               ? s->stretch->op->move.loops[0].stride[s->worker->job->index_operand]
               : 0;
}

static rsd_place_in_source place_of(const sample *s, int64_t i)
{
    if (s->worker->task->box.fill != 0)
        return (rsd_place_in_source){0, -1};
    const rsd_stretch *stretch = s->stretch;
    const rsd_conversion *conversion = stretch->op->conversion;
    const int operand = s->worker->job->index_operand;
    int64_t index = stretch->offsets[operand] + (s->start + i) / stretch->count * index_step(s);
    int64_t position = stretch->first + (s->start + i) % stretch->count;
    for (int l = 0; l < conversion->run_loop_count; l++) {
        const rsd_loop *loop = &conversion->run_loops[l];
        index += position % loop->count * loop->stride[operand];
        position /= loop->count;
    }
    return (rsd_place_in_source){s->worker->job->source_number, index};
}

/* No element of the stretch comes before this place. */
static rsd_place_in_source earliest_place(const sample *s)
{
    if (s->worker->task->box.fill != 0)
        return (rsd_place_in_source){0, -1};
    const rsd_stretch *stretch = s->stretch;
    const rsd_conversion *conversion = stretch->op->conversion;
    const int operand = s->worker->job->index_operand;
    int64_t index = stretch->offsets[operand] + rsd_min(0, (stretch->rows - 1) * index_step(s));
    for (int l = 0; l < conversion->run_loop_count; l++) {
        const rsd_loop *loop = &conversion->run_loops[l];
        const int64_t stride = loop->stride[operand];
        if (stride < 0)
            index += (loop->count - 1) * stride;
        else if (conversion->run_loop_count == 1)
            index += stretch->first * stride;
    }
    return (rsd_place_in_source){s->worker->job->source_number, index};
}

static double value_at(const sample *s, const char *values, int64_t i)
{
    double wide;
    float narrow;
    if (s->audit->wide) {
        memcpy(&wide, values + i * sizeof wide, sizeof wide);
        return wide;
    }
    memcpy(&narrow, values + i * sizeof narrow, sizeof narrow);
    return narrow;
}

static void add_to_loss(const sample *s, const rsd_tally *tally)
{
    restride_loss *loss = &s->worker->findings->loss;
    loss->nans += tally->nans;
    *(s->audit->clamps ? &loss->saturated : &loss->overflowed) += tally->outside;
    loss->zeroed += tally->zeroed;
}

static void note_error(const sample *s, int64_t i)
{
    restride_loss *loss = &s->worker->findings->loss;
    const double before = value_at(s, s->values.before, i), after = value_at(s, s->values.after, i);
    const double error = fabs(before - after);
    if (error >= loss->largest_error && error > 0 && isfinite(error))
        rsd_note_error(loss, error, place_of(s, i), before, after);
}

/* All that an audit does, for one value. */
static void examine(const sample *s, int64_t i)
{
    const double before = value_at(s, s->values.before, i), after = value_at(s, s->values.after, i);
    const double judged = value_at(s, s->values.judged, i);
    const bool is_nan = isnan(before);
    const bool in_range = (judged > s->audit->above && judged < s->audit->below) ||
                          s->stage->to == RESTRIDE_BOOL || (isinf(before) && isinf(after));
    if (s->audit->refuses && (is_nan ? rsd_is_integer(s->stage->to) : !in_range))
        rsd_note_refusal(s->worker->findings, s->stage, place_of(s, i), before);
    add_to_loss(s, &(rsd_tally){is_nan, !is_nan && !in_range,
                                !is_nan && in_range && after == 0 && before != 0, 0});
    note_error(s, i);
}

static rsd_audited_values values_from(const sample *s, int64_t first)
{
    const int64_t offset = first * (int64_t)(s->audit->wide ? sizeof(double) : sizeof(float));
    const rsd_audited_values *v = &s->values;
    return (rsd_audited_values){v->before + offset, v->after + offset, v->judged + offset, v->above,
                                v->below};
}

static rsd_tally tally_of(const sample *s, const rsd_audited_values *values, int64_t count)
{
    rsd_tally tally;
    if (s->worker->saw_harm ||
        !kernels_of(s)->tally_ordinary[s->audit->wide](values, count, &tally))
        (void)kernels_of(s)->tally[s->audit->wide](values, count, &tally);
    if (s->stage->to == RESTRIDE_BOOL)
        tally.outside = 0;
    return tally;
}

/* A cast takes a value out of range to an integer, from which f32 holds any distance under 2^24. */
static bool is_exact(const sample *s, const rsd_tally *tally)
{
    const bool is_near = s->stage->kind == RSD_STAGE_CAST && tally->largest_error < 0x1p24;
    return s->audit->wide || (s->audit->subtracts_exactly && (tally->outside == 0 || is_near));
}

/* Whether some of these values may take the place of the largest error so far. */
static bool may_lead(const sample *s, int64_t count, const rsd_tally *tally)
{
    const restride_loss *loss = &s->worker->findings->loss;
    const double error = tally->largest_error, largest = loss->largest_error;
    if (error == 0 || error < largest * (1 - 0x1p-23))
        return false;
    const rsd_place_in_source known = {loss->largest_source, loss->largest_index};
    const bool wins_ties = largest > 0 && rsd_comes_before(earliest_place(s), known);
    const double least = wins_ties ? largest : double_of(bits_of_double(largest) + 1);
    return is_exact(s, tally) ? error >= least : kernels_of(s)->has_error(&s->values, count, least);
}

/* Looks only into the batches that have the largest error of all `count` values. */
static void locate_error(const sample *s, int64_t count, double largest)
{
    for (int64_t at = 0; at < count; at += RSD_BATCH) {
        const int64_t length = rsd_min(RSD_BATCH, count - at);
        const rsd_audited_values batch = values_from(s, at);
        if (tally_of(s, &batch, length).largest_error < largest)
            continue;
        for (int64_t i = at; i < at + length; i++)
            note_error(s, i);
    }
}

static bool ends_in_range(const sample *s)
{
    const rsd_audited_values last = values_from(s, rsd_max(s->count - RSD_TALLY_STEP, 0));
    return s->count % RSD_TALLY_STEP == 0 || tally_of(s, &last, RSD_TALLY_STEP).outside == 0;
}

/* False, with nothing noted, if f32 has rounded a result and so cannot tell. */
static bool audit_values(const sample *s)
{
    const bool is_stand_in = s->audit != s->stage->audit;
    int64_t tallied = s->count - s->count % RSD_TALLY_STEP;
    const rsd_tally tally = tally_of(s, &s->values, tallied);
    s->worker->saw_harm = tally.nans + tally.outside > 0;
    if (is_stand_in && !rsd_dtypes[s->stage->to].fits_f32 &&
        (tally.outside > 0 || !ends_in_range(s)))
        return false;
    if (s->audit->refuses &&
        (tally.outside > 0 || (tally.nans > 0 && rsd_is_integer(s->stage->to)))) {
        tallied = 0;
    } else {
        add_to_loss(s, &tally);
        if (s->worker->job->measures_loss && may_lead(s, tallied, &tally))
            locate_error(s, tallied, tally.largest_error);
    }
    for (int64_t i = tallied; i < s->count; i++)
        examine(s, i);
    return true;
}

/*
 * A routine's results side by side: in `room`, or where they already lie. It changes the steps of
 * `rows`. A copy of that struct would have to wait for all the stage's stores.
 */
static const char *gather_values(const sample *s, const rsd_routine *routine, char *room,
                                 const char *in, rsd_rows *rows, int64_t in_step,
                                 rsd_chunks *between)
{
    rows->in_step = in_step;
    rows->out_step = rows->length * routine->out_width;
    if (routine->count == 0 && (rows->count == 1 || in_step == rows->out_step))
        return in;
    rsd_prefetcher nothing = {0};
    rsd_run_routine(s->worker->kernels, routine, room, in, rows, between, &nothing);
    return room;
}

/* `before` has at most two calls, and a `judged` of its own has one, so `between` holds both. */
static bool audit_rows(sample *s, const char *out, const char *in, rsd_rows *rows,
                       rsd_chunks *between)
{
    const rsd_audit *audit = s->audit;
    _Alignas(RSD_LINE) char after[RSD_CHUNK_ROOM];
    const int64_t out_step = rows->out_step, in_step = rows->in_step;
    rsd_audited_values *v = &s->values;
    v->above = audit->above;
    v->below = audit->below;
    v->after = gather_values(s, &audit->fused_after, after, out, rows, out_step, between);
    const bool judges_before = audit->judged.calls == audit->before.calls;
    v->before =
        judges_before && audit->reuses_first_call
            ? between->bytes[0]
            : gather_values(s, &audit->before, between->bytes[1], in, rows, in_step, between);
    if (judges_before)
        v->judged = v->before;
    else if (audit->reuses_first_call)
        v->judged = between->bytes[0];
    else
        v->judged = gather_values(s, &audit->judged, between->bytes[0], in, rows, in_step, between);
    rows->out_step = out_step;
    rows->in_step = in_step;
    const bool is_done = audit_values(s);
    v->after = NULL; /* its room ends with this call */
    return is_done;
}

/* A chunk may hold too many values for f64. Only casts are wide, so no parameter has to follow. */
static void audit_in_pieces(sample *s, const char *out, const char *in, const rsd_rows *rows,
                            rsd_chunks *between)
{
    const rsd_routine *routine = &s->stage->routine;
    const int64_t most = RSD_CHUNK_BYTES / sizeof(double), length = rows->length;
    rsd_rows piece = *rows;
    for (int64_t row = 0; row < rows->count; row += piece.count) {
        piece.count = rsd_min(rsd_max(most / length, 1), rows->count - row);
        for (int64_t at = 0; at < length; at += piece.length) {
            piece.length = rsd_next_chunk(length - at, most);
            s->start = row * length + at;
            s->count = piece.count * rsd_min(piece.length, s->stretch->count);
            (void)audit_rows(s, out + row * rows->out_step + at * routine->out_width,
                             in + row * rows->in_step + at * routine->in_width, &piece, between);
        }
    }
}

static bool passes_screen(const sample *s, const char *in, const rsd_rows *rows,
                          const rsd_code_range *range)
{
    const int width = s->stage->routine.in_width;
    rsd_screen *screen = kernels_of(s)->screens[rsd_width_index(width)];
    if (rows->in_step == rows->length * width)
        return screen(in, rows->count * rows->length, range);
    for (int64_t row = 0; row < rows->count; row++) {
        if (!screen(in + row * rows->in_step, rows->length, range))
            return false;
    }
    return true;
}

void rsd_audit_stage(rsd_worker *worker, const rsd_stage *stage, const rsd_stretch *stretch,
                     const void *out, const void *in, rsd_rows *rows, rsd_chunks *between)
{
    const rsd_audit *audit = stage->audit;
    assert(!rows->nontemporal);
    sample s = {worker, stage, stretch, audit, .count = stretch->rows * stretch->count};
    if (audit->harmless.mask != 0 && !worker->saw_harm &&
        passes_screen(&s, in, rows, &audit->harmless))
        return;
    if (!audit->wide) {
        (void)audit_rows(&s, out, in, rows, between);
        return;
    }
    if (audit->narrow && (audit->small.mask == 0 || passes_screen(&s, in, rows, &audit->small))) {
        s.audit = audit->narrow;
        if (audit_rows(&s, out, in, rows, between))
            return;
    }
    s.audit = audit;
    audit_in_pieces(&s, out, in, rows, between);
}
