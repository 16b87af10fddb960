/*
 * A stream that holds all its buffers at once. It is for a plan that does not know what its windows
 * read, or that is much faster in passes.
 */
#ifndef RSD_API_WHOLE_STREAM_H
#define RSD_API_WHOLE_STREAM_H

#include "api/plan.h"
#include "run/stream/stream.h"

bool rsd_has_memory_for_passes(const restride_plan *plan, const restride_stream *stream);

/* The stream and the options have been checked. Without a `converter` it uses the CPU. */
restride_status rsd_stream_whole(const restride_plan *plan, const restride_stream *stream,
                                 const restride_run_options *options,
                                 const rsd_converter *converter, restride_error *error);

#endif
