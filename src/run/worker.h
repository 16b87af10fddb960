/* One thread's state while it runs a schedule. It lives on that thread's stack. */
#ifndef RSD_RUN_WORKER_H
#define RSD_RUN_WORKER_H

#include "job/findings.h"
#include "schedule/schedule.h"

/* What the stages of a task make of every code, with these values of their arrays. */
typedef struct rsd_stage_table {
    const rsd_task *task; /* NULL while there is none */
    float parameters[RSD_MAX_OPERANDS];
    rsd_kernel_id kernel; /* the fastest that serves these entries */
    _Alignas(RSD_LINE) uint8_t entries[RSD_TABLE_ENTRIES * sizeof(uint16_t)];
} rsd_stage_table;

typedef struct rsd_worker {
    const rsd_kernels *kernels;
    rsd_nibble_kernel *pack; /* the one of those that suits this run */
    const restride_input *sources;
    const restride_output *destinations;
    const rsd_bound_operands *operands;
    rsd_findings *findings;
    bool saw_harm; /* in the last values audited, so the next are unlikely to pass a quick test */
    rsd_prefetcher prefetcher;

    /* The task that it is working on, and that task's job and buffers. */
    const rsd_task *task;
    const rsd_job *job;
    const char *source;
    char *destination;

    /* The tile before this one, whose parameters are still in scratch. */
    const rsd_pipeline *last_pipeline;
    int64_t last_address[RSD_MAX_OPERANDS];

    rsd_stage_table table;
    _Alignas(RSD_LINE) char scratch[RSD_SCRATCH_BYTES];
} rsd_worker;

static inline void rsd_enter_task(rsd_worker *worker, const rsd_task *task)
{
    worker->task = task;
    worker->job = task->traits.job;
    worker->destination = worker->destinations[task->destination].data;
    const rsd_fill *fill = &worker->job->fills[task->box.fill];
    if (task->box.fill == 0)
        worker->source = worker->sources[worker->job->source_number].data;
    else if (fill->operand)
        worker->source = rsd_locate_array(fill->operand, worker->operands);
    else
        worker->source = fill->bytes;
}

#endif
