#include "api/whole_stream.h"

typedef struct request {
    const restride_plan *plan;
    const restride_stream *stream;
    const rsd_converter *converter;
    int threads;
    restride_buffers buffers;
} request;

static int64_t memory_needed(const restride_plan *plan)
{
    int64_t bytes = 0;
    for (int i = 0; i < plan->jobs->source_count; i++)
        bytes = rsd_min(bytes + plan->read[i].end, RSD_MAX_SIZE);
    for (int i = 0; i < plan->region_count; i++)
        bytes = rsd_min(bytes + plan->written[i].end, RSD_MAX_SIZE);
    return bytes;
}

/* The workspace is allocated, so a caller who gives a buffer keeps to windows. */
bool rsd_has_memory_for_passes(const restride_plan *plan, const restride_stream *stream)
{
    return plan->passes && !stream->buffer &&
           (uint64_t)(memory_needed(plan) + rsd_best_workspace_size(plan, 1)) <=
               rsd_memory_of(stream);
}

static const char *obstacle_of(const request *r)
{
    if (r->converter)
        return r->converter->obstacle;
    return r->plan->bands ? "a resize or a YUV frame" : r->plan->jobs->recoders->name;
}

static void make_buffers(rsd_context *cx, void *argument)
{
    request *r = argument;
    const restride_plan *plan = r->plan;
    const int64_t needed = memory_needed(plan);
    if (r->stream->memory != 0 && r->stream->memory < (uint64_t)needed)
        rsd_fail(
            cx, RESTRIDE_ERROR_MEMORY,
            "memory is %zu bytes, but %s needs its source and its result whole, which takes %lld",
            r->stream->memory, obstacle_of(r), (long long)needed);
    char *next = r->stream->buffer ? r->stream->buffer : RSD_NEW(cx, char, needed);
    restride_input *sources = RSD_NEW(cx, restride_input, plan->jobs->source_count);
    restride_output *destinations = RSD_NEW(cx, restride_output, plan->region_count);
    for (int i = 0; i < plan->region_count; next += destinations[i++].size)
        destinations[i] = (restride_output){next, (size_t)plan->written[i].end};
    for (int i = 0; i < plan->jobs->source_count; next += sources[i++].size)
        sources[i] = (restride_input){next, (size_t)plan->read[i].end};
    const int threads = (int)rsd_min(r->threads, RSD_MAX_THREADS);
    const int64_t workspace =
        r->converter ? rsd_workspace_size(plan, threads) : rsd_best_workspace_size(plan, threads);
    r->buffers = (restride_buffers)RESTRIDE_BUFFERS(
        plan->jobs->source_count, plan->region_count, r->stream->operand_count, sources,
        destinations, r->stream->operands, {RSD_NEW(cx, char, workspace), (size_t)workspace});
}

static restride_status transfer(const request *r, const restride_run_options *options,
                                restride_error *error)
{
    const restride_stream *stream = r->stream;
    for (int i = 0; i < r->buffers.source_count; i++) {
        const rsd_byte_range bytes = r->plan->read[i];
        void *context = stream->source_contexts ? stream->source_contexts[i] : stream->context;
        if (bytes.end > bytes.first)
            RSD_TRY(stream->read(context, bytes.first,
                                 (char *)r->buffers.sources[i].data + bytes.first,
                                 (size_t)(bytes.end - bytes.first), error));
    }
    if (r->converter)
        RSD_TRY(r->converter->convert_whole(r->converter->context, &r->buffers, options, error));
    else
        RSD_TRY(restride_plan_run_buffers(r->plan, &r->buffers, options, error));
    for (int i = 0; i < r->buffers.destination_count; i++) {
        const rsd_byte_range bytes = r->plan->written[i];
        void *context =
            stream->destination_contexts ? stream->destination_contexts[i] : stream->context;
        if (bytes.end > bytes.first)
            RSD_TRY(stream->write(context, bytes.first,
                                  (char *)r->buffers.destinations[i].data + bytes.first,
                                  (size_t)(bytes.end - bytes.first), error));
    }
    return RESTRIDE_OK;
}

restride_status rsd_stream_whole(const restride_plan *plan, const restride_stream *stream,
                                 const restride_run_options *options,
                                 const rsd_converter *converter, restride_error *error)
{
    restride_error unwanted;
    request r = {plan, stream, converter, .threads = options->threads};
    rsd_arena arena = {0};
    RSD_TRY(rsd_try(make_buffers, &r, &arena, error));
    const restride_status status = transfer(&r, options, error ? error : &unwanted);
    rsd_arena_release(arena);
    return status;
}
