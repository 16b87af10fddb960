#include "run/stream/stream.h"

#include "job/halves.h"
#include "run/stream/passes.h"
#include "run/team.h"

/* On the heap, since a run takes nearly all the stack that is promised. */
typedef struct streamer {
    const rsd_stream_request *request;
    restride_error *error, unwanted;
    char *buffer;
    int64_t room;
    void *workspace;
    rsd_bound_operands operands;
    restride_input *sources;   /* they all lie in the buffer */
    rsd_stream_passes *passes; /* by destination */
    rsd_findings findings;

    /* Where the present pass reads and writes in the scratch file; -1 is the caller's own file. */
    int64_t read_base, write_base;
    int destination;
    char half_byte; /* a packed window's last nibble, which waits for the next window's first */
    rsd_window_cursor cursor;
    rsd_region region;
    rsd_schedule schedule;
} streamer;

static restride_status read_for_pass(void *context, int source, int64_t offset, void *data,
                                     size_t size)
{
    const streamer *s = context;
    const restride_stream *stream = &s->request->stream;
    if (s->read_base >= 0)
        return stream->read_scratch(stream->context, s->read_base + offset, data, size, s->error);
    void *own = stream->source_contexts ? stream->source_contexts[source] : stream->context;
    return stream->read(own, offset, data, size, s->error);
}

static restride_status write_for_pass(const streamer *s, int64_t offset, const void *data,
                                      size_t size)
{
    const restride_stream *stream = &s->request->stream;
    if (s->write_base >= 0)
        return stream->write_scratch(stream->context, s->write_base + offset, data, size, s->error);
    void *own = stream->destination_contexts ? stream->destination_contexts[s->destination]
                                             : stream->context;
    return stream->write(own, offset, data, size, s->error);
}

static restride_status write_window(streamer *s)
{
    rsd_window_cursor *c = &s->cursor;
    const restride_layout *to = c->job->destination;
    int64_t at = c->first;
    const char *data = s->buffer;
    do {
        rsd_byte_range bytes = rsd_bytes_at(to->element, at, c->runs.length);
        if (c->window.pads_nibble && at + c->runs.length < to->origin + to->stored_count)
            s->half_byte = data[--bytes.end - bytes.first];
        if (bytes.end > bytes.first)
            RSD_TRY(write_for_pass(s, bytes.first, data, (size_t)(bytes.end - bytes.first)));
        data += bytes.end - bytes.first;
    } while (rsd_advance(c->runs.loops, c->runs.loop_count, c->runs.index, &at, 1));
    return RESTRIDE_OK;
}

static void schedule_window(rsd_context *cx, void *argument)
{
    streamer *s = argument;
    const rsd_window_cursor *c = &s->cursor;
    rsd_schedule_options options = {s->request->machine, s->request->stores, .runs_once = true};
    /* The result is read again at once. */
    if (options.stores == RESTRIDE_STORES_AUTO)
        options.stores = RESTRIDE_STORES_CACHED;
    s->region = (rsd_region){.output.job = c->job, .window = c->window, .boxes = c->boxes};
    rsd_make_schedule(cx, &s->region, 1, &options, &s->schedule);
}

static restride_status convert_window(streamer *s, const char *source)
{
    rsd_window_cursor *c = &s->cursor;
    const rsd_converter *converter = s->request->converter;
    if (converter && s->write_base < 0) {
        const rsd_loaded_window given = {
            c->job, &c->window, &c->boxes, source, c->input.cost.room, s->buffer, c->output};
        return converter->convert(converter->context, &given, &s->findings, s->error);
    }
    RSD_TRY(rsd_try(schedule_window, s, &c->arena, s->error));
    for (int i = 0; i < s->request->jobs->source_count; i++)
        s->sources[i].data = source;
    const rsd_execution execution = {&s->schedule, s->sources, &(restride_output){s->buffer, 0},
                                     .operands = &s->operands};
    return rsd_execute(&execution, &s->request->options, &s->findings, s->error);
}

static restride_status run_window(streamer *s)
{
    char *source = s->buffer + s->cursor.output;
    RSD_TRY(rsd_read_input(&s->cursor.input, (rsd_reader){read_for_pass, s}, source));
    s->buffer[0] = s->half_byte;
    RSD_TRY(convert_window(s, source));

    /* After a refusal the rest is still converted, to find the first of all such elements. */
    return s->findings.refusing ? RESTRIDE_OK : write_window(s);
}

static restride_status run_pass(streamer *s, const rsd_job *job)
{
    restride_status status;
    rsd_start_windows(&s->cursor, s->request->machine->tuning, job, s->room,
                      s->write_base < 0 && s->request->stream.write_in_order);

    /* A GPU pays for each window with a kernel of its own. */
    s->cursor.shrinks = !s->request->converter;
    do {
        status = rsd_fit_window(&s->cursor, s->error);
        if (status == RESTRIDE_OK)
            status = run_window(s);
        rsd_arena_release(s->cursor.arena);
    } while (status == RESTRIDE_OK && rsd_next_window(&s->cursor));
    return status;
}

static restride_status run_passes(streamer *s, const rsd_stream_passes *passes)
{
    int64_t scratch_used = 0;
    s->write_base = -1;
    s->half_byte = 0;
    for (int i = 0; i < passes->count; i++) {
        const bool is_last = i == passes->count - 1;
        s->read_base = s->write_base;
        s->write_base = is_last ? -1 : scratch_used;
        scratch_used += passes->jobs[i]->destination->end_byte;
        RSD_TRY(run_pass(s, passes->jobs[i]));
    }
    return RESTRIDE_OK;
}

/* The memory with which each destination would be a single window. */
static int64_t ample_memory(const rsd_job_list *jobs)
{
    int64_t bytes = 0;
    for (int i = 0; i < jobs->output_count; i++)
        bytes = rsd_max(bytes, jobs->outputs[i].job->destination->end_byte);
    for (int i = 0; i < jobs->source_count; i++)
        bytes = rsd_min(bytes + jobs->sources[i].end_byte - jobs->sources[i].first_byte,
                        4 * RSD_MAX_SIZE);
    return bytes + 2 * RSD_LINE;
}

static rsd_stream_passes plan_passes(rsd_context *cx, streamer *s, const rsd_job *job,
                                     bool all_fits)
{
    const restride_stream *stream = &s->request->stream;
    if (job->destination->stored_count == 0)
        return (rsd_stream_passes){0, NULL};
    if (all_fits || !stream->write_scratch || !rsd_can_be_halved(job))
        return (rsd_stream_passes){1, RSD_COPY(cx, const rsd_job *, &job, 1)};
    return rsd_plan_stream_passes(cx, s->request->machine->tuning, job, s->room,
                                  stream->write_in_order, &s->cursor);
}

/* Sets up the buffers, and decides on the passes. */
static void prepare(rsd_context *cx, void *argument)
{
    streamer *s = argument;
    const rsd_job_list *jobs = s->request->jobs;
    const restride_stream *stream = &s->request->stream;
    const int64_t ample = ample_memory(jobs);
    const uint64_t memory = rsd_memory_of(stream);
    const bool all_fits = memory >= (uint64_t)ample;
    s->room = all_fits ? ample : (int64_t)memory;

    s->buffer = stream->buffer ? stream->buffer : RSD_NEW(cx, char, s->room);
    if (s->room > s->request->machine->tuning->call_bytes) {
        const int64_t skipped = (int64_t)(-(uintptr_t)s->buffer % RSD_LINE);
        s->buffer += skipped;
        s->room -= skipped;
    }
    s->workspace = RSD_NEW(cx, char, jobs->operands.workspace_size);
    s->sources = RSD_ZEROS(cx, restride_input, jobs->source_count);
    s->passes = RSD_NEW(cx, rsd_stream_passes, jobs->output_count);
    for (int i = 0; i < jobs->output_count; i++)
        s->passes[i] = plan_passes(cx, s, jobs->outputs[i].job, all_fits);
}

static restride_status run_all(streamer *s, rsd_arena *arena)
{
    const rsd_stream_request *request = s->request;
    const rsd_job_list *jobs = request->jobs;
    RSD_TRY(rsd_try(prepare, s, arena, s->error));
    RSD_TRY(rsd_bind_operands(&jobs->operands, request->stream.operands, s->workspace, &s->operands,
                              s->error));
    for (s->destination = 0; s->destination < jobs->output_count; s->destination++)
        RSD_TRY(run_passes(s, &s->passes[s->destination]));
    return rsd_report_findings(jobs, &s->findings, request->options.loss, s->error);
}

restride_status rsd_run_stream(const rsd_stream_request *request, restride_error *error)
{
    rsd_arena arena = {0};
    streamer *s = rsd_arena_take(&arena, sizeof *s);
    if (!s)
        return RSD_FAIL_MEMORY(error);
    memset(s, 0, sizeof *s);
    s->request = request;
    s->cursor.operands = &s->operands;
    s->error = error ? error : &s->unwanted;
    const restride_status status = run_all(s, &arena);
    rsd_arena_release(arena);
    return status;
}
