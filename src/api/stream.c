#include "api/stream.h"

#include "api/checks.h"
#include "api/whole_stream.h"
#include "base/exports.h"
#include "base/sized.h"

static restride_status check_stream(const restride_stream *stream, restride_error *error)
{
    if (!stream->read || !stream->write)
        return rsd_null_argument(error, stream->read ? "stream.write" : "stream.read");
    if (!stream->read_scratch != !stream->write_scratch)
        return rsd_null_argument(error, stream->read_scratch ? "stream.write_scratch"
                                                             : "stream.read_scratch");
    if (stream->buffer && stream->memory == 0)
        return rsd_error(error, RESTRIDE_ERROR_ARGUMENT,
                         "stream.memory is 0, expected the size of stream.buffer");
    return RESTRIDE_OK;
}

static restride_status check_plan(const restride_plan *plan, const restride_stream *stream,
                                  restride_error *error)
{
    const rsd_job_list *jobs = plan->jobs;
    if (plan->is_window)
        return rsd_error(error, RESTRIDE_ERROR_ARGUMENT, "plan is a window, expected a whole plan");
    for (int i = 0; i < jobs->output_count; i++) {
        if (!jobs->outputs[i].job->destination->dense)
            return rsd_error(
                error, RESTRIDE_ERROR_ARGUMENT,
                "the destination has strides of its own, but a stream writes dense arrays");
    }
    if (restride_plan_keeps_elements(plan))
        return rsd_error(error, RESTRIDE_ERROR_ARGUMENT,
                         "a pad has the mode keep, but a stream writes every element");
    if (jobs->source_count > 1 && !stream->source_contexts)
        return rsd_null_argument(error, "stream.source_contexts");
    if (jobs->output_count > 1 && !stream->destination_contexts)
        return rsd_null_argument(error, "stream.destination_contexts");
    RSD_TRY(rsd_check_list("stream.operand", stream->operands, stream->operand_count,
                           jobs->operands.count, error));
    return rsd_check_operand_buffers(&jobs->operands, stream->operands, error);
}

RSD_FOR_GPU restride_status rsd_stream_plan(const restride_plan *plan,
                                            const restride_stream *stream,
                                            const restride_run_options *options,
                                            const rsd_converter *converter, restride_error *error)
{
    if (!plan || !stream)
        return rsd_null_argument(error, plan ? "stream" : "plan");
    if (!converter)
        RSD_TRY(rsd_check_for_cpu(plan, error));
    rsd_stream_request request = {plan->jobs, &plan->target->machine, plan->target->stores,
                                  .converter = converter};
    RSD_TRY(rsd_adopt(&request.stream, sizeof request.stream, RSD_STREAM_SIZES, stream, "stream",
                      error));
    RSD_TRY(rsd_read_run_options(plan, options, &request.options, error));
    RSD_TRY(check_stream(&request.stream, error));
    RSD_TRY(check_plan(plan, &request.stream, error));
    if (request.options.part_count > 1)
        return rsd_error(error, RESTRIDE_ERROR_ARGUMENT,
                         "part_count is %d, but a stream runs the whole plan",
                         request.options.part_count);
    const bool goes_whole = converter
                                ? converter->obstacle != NULL
                                : plan->relay || rsd_has_memory_for_passes(plan, &request.stream);
    if (goes_whole)
        return rsd_stream_whole(plan, &request.stream, &request.options, converter, error);
    return rsd_run_stream(&request, error);
}

restride_status restride_plan_stream(const restride_plan *plan, const restride_stream *stream,
                                     const restride_run_options *options, restride_error *error)
{
    return rsd_stream_plan(plan, stream, options, NULL, error);
}
