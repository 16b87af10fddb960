/* Runs a case in every way that the library offers, and holds each result to the reference's. */
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H

#include "support.h"

#include "api/plan.h"

enum {
    TRIAL_MOST_OPERANDS = 2 * (REF_MAX_STEPS + 1)
};

typedef struct trial {
    const ref_case *c;
    ref_random random;
    guarded sources[2]; /* one for each guarded_end */
    guarded destinations[2];
    uint8_t *dirt; /* what a destination holds before a run */
    ref_result *expected;
    restride_plan_options options;
    rsd_tuning tuning;       /* of the present plan */
    bool is_eager;           /* that has lower thresholds */
    rsd_processor processor; /* that the plan is made for */
    restride_plan *plan;
    bool is_reworded;
    restride_template *template; /* that the plan was bound from; or NULL */
    void *plan_memory;
    int operand_count;
    guarded operands[TRIAL_MOST_OPERANDS];
    restride_input operand_list[TRIAL_MOST_OPERANDS];
    char way[400]; /* how the plan is being run, for a failure's report */
} trial;

/* False, after a report, if any result is wrong. A crash prints the same report. */
bool trial_passes(const ref_case *c);

/* Tries the first `wanted` cases whose plans say `words`. The first `seeds` must have that many. */
void try_cases_that_say(ref_case *make(uint64_t), restride_stores stores, const char *words,
                        int wanted, int seeds);

/* The rest is shared by the files that hold the ways to run. Each returns false on a failure. */

__attribute__((format(printf, 2, 3))) void trial_begin(trial *t, const char *way, ...);
__attribute__((format(printf, 2, 3))) bool trial_fail(const trial *t, const char *reason, ...);

/* Judges a run's status and, if it was to succeed, the whole destination. */
bool trial_judge(const trial *t, restride_status status, uint8_t *actual);

/* Runs a plan or one of its windows, with the trial's operands and a workspace. */
restride_status trial_run_plan(const trial *t, const restride_plan *plan, const guarded *source,
                               const guarded *destination, const restride_run_options *options);

/*
 * Plans a description that means the same as the case's, but takes other paths: it is split and
 * joined again, has operands in place of its values, or is bound from a template.
 */
restride_status trial_plan_reworded(trial *t, const restride_tensor *source,
                                    const restride_steps *steps, const restride_tensor *destination,
                                    const restride_plan_options *options, restride_plan **plan);
void trial_drop_plan(trial *t);

bool trial_run_window(trial *t, restride_window_buffer kind);
bool trial_run_stream(trial *t);
bool trial_run_split(trial *t);

#endif
