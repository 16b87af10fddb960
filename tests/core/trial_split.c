/* Splits a case's job as a stream with a scratch file does, but at any point of its chain. */
#include "trial.h"

#include "api/plan.h"
#include "job/halves.h"

typedef struct halves {
    const rsd_job *whole;
    int position;
    const rsd_job *before, *after;
} halves;

static void split(rsd_context *cx, void *argument)
{
    halves *h = argument;
    h->before = rsd_job_before(cx, h->whole, h->position);
    h->after = rsd_job_after(cx, h->whole, h->position);
}

typedef struct ends {
    const uint8_t *source;
    uint8_t *destination;
} ends;

static restride_status read_memory(void *context, int64_t offset, void *data, size_t size,
                                   restride_error *out)
{
    (void)out;
    memcpy(data, ((const ends *)context)->source + offset, size);
    return RESTRIDE_OK;
}

static restride_status write_memory(void *context, int64_t offset, const void *data, size_t size,
                                    restride_error *out)
{
    (void)out;
    memcpy(((const ends *)context)->destination + offset, data, size);
    return RESTRIDE_OK;
}

static restride_status stream_job(const trial *t, const rsd_job *job, ends both)
{
    rsd_job_list jobs = *t->plan->jobs;
    jobs.sources = job->source;
    jobs.outputs = &(rsd_output){job, 1};
    restride_plan plan = *t->plan;
    plan.jobs = &jobs;
    plan.passes = NULL;
    restride_stream stream =
        RESTRIDE_STREAM(.read = read_memory, .write = write_memory, .context = &both);
    return restride_plan_stream(&plan, &stream, NULL, &error);
}

bool trial_run_split(trial *t)
{
    halves h = {.whole = t->plan->jobs->outputs->job};
    if (!rsd_can_be_halved(h.whole) || h.whole->resampler)
        return true;
    h.position = (int)ref_between(&t->random, 1, h.whole->map.chain.count);
    trial_begin(t, "split after %d primitives", h.position);
    rsd_arena arena = {0};
    if (rsd_try(split, &h, &arena, &error) != RESTRIDE_OK)
        return trial_fail(t, "%s", error.message);

    guarded between = guarded_create(NULL, (size_t)h.before->destination->end_byte, GUARD_AFTER);
    const guarded *result = &t->destinations[GUARD_AFTER];
    memcpy(result->data, t->dirt, result->size);
    restride_status status =
        stream_job(t, h.before, (ends){t->sources[GUARD_AFTER].data, between.data});
    if (status == RESTRIDE_OK)
        status = stream_job(t, h.after, (ends){between.data, result->data});
    guarded_destroy(&between);
    rsd_arena_release(arena);
    return trial_judge(t, status, result->data);
}
