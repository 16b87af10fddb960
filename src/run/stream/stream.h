/*
 * Runs jobs through bounded buffers: destination by destination, pass by pass (passes.h), and in
 * each pass window by window (windows.h).
 */
#ifndef RSD_RUN_STREAM_STREAM_H
#define RSD_RUN_STREAM_STREAM_H

#include "job/findings.h"
#include "schedule/schedule.h"

/* One window, in memory. If its origin is odd, the destination's first nibble is to be kept. */
typedef struct rsd_loaded_window {
    const rsd_job *job;
    const rsd_window *window;
    const rsd_boxes *boxes;
    const char *source;
    int64_t source_size;
    char *destination;
    int64_t destination_size;
} rsd_loaded_window;

typedef struct rsd_converter {
    restride_status (*convert)(void *context, const rsd_loaded_window *window,
                               rsd_findings *findings, restride_error *error);
    void *context;

    /* If not NULL, the plan has this, which windows cannot; so it is converted whole. */
    const char *obstacle;
    restride_status (*convert_whole)(void *context, const restride_buffers *buffers,
                                     const restride_run_options *options, restride_error *error);
} rsd_converter;

/* All of it has been checked, but for the operands. */
typedef struct rsd_stream_request {
    const rsd_job_list *jobs;
    const rsd_machine *machine;
    restride_stores stores;
    restride_stream stream;
    restride_run_options options;
    const rsd_converter *converter; /* does the last pass in place of the CPU; or NULL */
} rsd_stream_request;

static inline uint64_t rsd_memory_of(const restride_stream *stream)
{
    return stream->memory != 0 ? stream->memory : 32 << 20;
}

restride_status rsd_run_stream(const rsd_stream_request *request, restride_error *error);

#endif
