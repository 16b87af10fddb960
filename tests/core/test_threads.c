/* The pool, parts, plans shared between threads, and fork. */
#include "support.h"
#include "system.h"

#include "api/plan.h"
#include "run/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    ROWS = 1201,
    COLUMNS = 703,
    COUNT = ROWS * COLUMNS,
    CALLERS = 4,
    ROUNDS = 6
};

/* A transposition that is large enough for the pool. */
static struct {
    restride_plan *plan;
    uint32_t source[COUNT];
    uint32_t expected[COUNT];
} job;

static restride_plan *plan_job(void)
{
    restride_plan *plan = NULL;
    restride_plan_create(TENSOR("HW", RESTRIDE_U32, SHAPE(ROWS, COLUMNS)), NULL, TENSOR("WH"), NULL,
                         &plan, NULL);
    return plan;
}

static void prepare_job(void)
{
    for (uint32_t i = 0; i < COUNT && !job.plan; i++)
        job.source[i] = job.expected[i % COLUMNS * ROWS + i / COLUMNS] = i + 1;
    if (!job.plan)
        job.plan = plan_job();
    assert_non_null(job.plan);
}

/* No assertions here: they belong to the main thread of the parent. */
static bool runs_right(const restride_plan *plan, int threads)
{
    uint32_t *result = ref_allocate(COUNT, sizeof *result);
    bool right =
        restride_plan_run_with(plan, job.source, sizeof job.source, result, sizeof job.expected,
                               RUN_OPTIONS(threads), NULL) == RESTRIDE_OK &&
        memcmp(result, job.expected, sizeof job.expected) == 0;
    free(result);
    return right;
}

typedef struct caller {
    pthread_t thread;
    int index;
    void *shared;
    bool failed;
} caller;

static void start_callers(caller callers[CALLERS], void *(*work)(void *), void *shared)
{
    for (int i = 0; i < CALLERS; i++) {
        callers[i] = (caller){.index = i, .shared = shared};
        assert_int_equal(pthread_create(&callers[i].thread, NULL, work, &callers[i]), 0);
    }
}

static void join_callers(caller callers[CALLERS])
{
    for (int i = 0; i < CALLERS; i++)
        pthread_join(callers[i].thread, NULL);
    for (int i = 0; i < CALLERS; i++)
        assert_false(callers[i].failed);
}

static void *run_shared_and_own_plans(void *argument)
{
    caller *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        restride_plan *own = plan_job();
        self->failed |= !runs_right(round % 2 ? own : job.plan, (self->index + round) % 4);
        restride_plan_destroy(own);
    }
    return NULL;
}

TEST(threads_share_a_plan_and_the_pool)
{
    prepare_job();
    caller callers[CALLERS];
    start_callers(callers, run_shared_and_own_plans, NULL);
    join_callers(callers);
}

TEST(the_pool_can_be_stopped_while_it_is_in_use)
{
    prepare_job();
    caller callers[CALLERS];
    start_callers(callers, run_shared_and_own_plans, NULL);
    for (int i = 0; i < 20; i++) {
        restride_stop_threads();
        usleep(2000);
    }
    join_callers(callers);
}

TEST(unequal_cores_give_the_same_result)
{
    prepare_job();
    rsd_machine machine = rsd_machine_of(rsd_this_processor(), rsd_find_kernels(NULL));
    for (int turn = 0; turn < 12; turn++) {
        machine.processor.imbalance = 2 + turn % 3;
        restride_plan *plan;
        assert_ok(rsd_plan_for(&machine, TENSOR("HW", RESTRIDE_U32, SHAPE(ROWS, COLUMNS)), NULL,
                               TENSOR("WH"), NULL, &plan, &error));
        assert_true(runs_right(plan, 1 + turn / 2));
        restride_plan_destroy(plan);
    }
}

/*
 * Plays a run through on cores of which the second half is `slowness` times as slow. Returns its
 * time over the least possible one. An `imbalance` of 1 is a team that knows nothing of that.
 */
static double simulated_time(int threads, int64_t shares, double slowness, int imbalance)
{
    const int64_t parts = rsd_count_parts(shares, threads, 8, imbalance);
    double free_at[8] = {0}, end = 0;
    int64_t last_part[8] = {0};
    for (int64_t next = 0; next < parts;) {
        int t = 0;
        for (int other = 1; other < threads; other++)
            t = free_at[other] < free_at[t] ? other : t;
        if (imbalance > 1 && t > 0 && free_at[t] > 0 &&
            rsd_would_hold_up(next - last_part[t] - 1, parts - next, threads)) {
            free_at[t] = 1e9;
            continue;
        }
        last_part[t] = next++;
        free_at[t] += t < threads / 2 ? 1 : slowness;
        end = free_at[t] > end ? free_at[t] : end;
    }
    return end * threads * (1 + 1 / slowness) / 2 / (double)parts;
}

TEST(little_cores_do_not_hold_up_big_ones)
{
    double worst = 0, worst_unaware = 0;
    for (int threads = 2; threads <= 8; threads *= 2) {
        for (int64_t shares = threads; shares <= 8 * threads; shares += threads) {
            for (int tenths = 16; tenths <= 44; tenths++) {
                const double time =
                    simulated_time(threads, shares, tenths / 10., (tenths + 5) / 10);
                const double unaware = simulated_time(threads, shares, tenths / 10., 1);
                worst = time > worst ? time : worst;
                worst_unaware = unaware > worst_unaware ? unaware : worst_unaware;
            }
        }
    }
    printf("Simulated, at worst: %.2f of the least time, and %.2f unaware\n", worst, worst_unaware);
    assert_true(worst < 1.5 && worst_unaware > 2.5);
    assert_int_equal(rsd_count_parts(100, 2, 8, 1), 16);
}

static void *run_own_parts(void *argument)
{
    caller *self = argument;
    for (int part = self->index; part < 7; part += CALLERS)
        self->failed |=
            restride_plan_run_part(job.plan, job.source, sizeof job.source, self->shared,
                                   sizeof job.expected, part, 7, NULL) != RESTRIDE_OK;
    return NULL;
}

TEST(a_hosts_threads_run_the_parts_at_once)
{
    prepare_job();
    uint32_t *result = ref_allocate(COUNT, sizeof *result);
    caller callers[CALLERS];
    start_callers(callers, run_own_parts, result);
    join_callers(callers);
    assert_true(memcmp(result, job.expected, sizeof job.expected) == 0);
    free(result);
}

enum {
    PACKED_ROWS = 64,
    BAND = 4,
    PACKED_COLUMNS = CALLERS * BAND + 1
};

static int nibble_at(atomic_uchar *packed, int at)
{
    return atomic_load(&packed[at / 2]) >> at % 2 * 4 & 15;
}

/* Every second row starts within a byte, so there a band shares a byte with each neighbour. */
static void *write_own_band(void *argument)
{
    caller *self = argument;
    const int first = self->index * BAND;
    restride_plan *plan = NULL;
    restride_plan_create(TENSOR("ND", RESTRIDE_U8, SHAPE(PACKED_ROWS, BAND)), NULL,
                         TENSOR("ND", RESTRIDE_U4, .stored_rank = 2, .offset = (size_t)first / 2,
                                .strides = (int64_t[]){PACKED_COLUMNS, 1}),
                         NULL, &plan, NULL);
    self->failed = !plan || plan->schedule.writes_all;
    for (int round = 0; round < 500 && !self->failed; round++) {
        uint8_t codes[PACKED_ROWS * BAND];
        memset(codes, round % 16, sizeof codes);
        self->failed = restride_plan_run(plan, codes, sizeof codes, self->shared,
                                         PACKED_ROWS * PACKED_COLUMNS / 2, NULL) != RESTRIDE_OK;
        for (int i = 0; i < PACKED_ROWS * BAND; i++) {
            const int at = i / BAND * PACKED_COLUMNS + first + i % BAND;
            self->failed |= nibble_at(self->shared, at) != round % 16;
        }
    }
    restride_plan_destroy(plan);
    return NULL;
}

TEST(plans_with_strides_may_share_packed_bytes)
{
    static atomic_uchar packed[PACKED_ROWS * PACKED_COLUMNS / 2];
    caller callers[CALLERS];
    start_callers(callers, write_own_band, packed);
    join_callers(callers);
}

static void assert_parts_are_even(const restride_tensor *from, const char *to, int part_count)
{
    restride_plan *plan = plan_of(from, NULL, TENSOR(to, .fill = restride_int(1)), NULL);
    size_t source_size = (size_t)restride_layout_bytes(restride_plan_source(plan));
    size_t size = (size_t)restride_layout_bytes(restride_plan_destination(plan));
    uint8_t *source = memset(ref_allocate((int64_t)source_size, 1), 1, source_size);
    uint8_t *result = ref_allocate((int64_t)size, 1);
    size_t done = 0;
    for (int part = 0; part < part_count; part++) {
        assert_ok(restride_plan_run_part(plan, source, source_size, result, size, part, part_count,
                                         &error));
        size_t written = 0;
        for (size_t i = 0; i < size; i++)
            written += result[i];
        size_t share = size / (size_t)part_count;
        if (written - done < share * 2 / 3 || written - done > share * 4 / 3)
            fail_msg("%s to %s: part %d of %d writes %zu of %zu bytes", from->layout, to, part,
                     part_count, written - done, size);
        done = written;
    }
    assert_int_equal(done, size);
    free(source);
    free(result);
    restride_plan_destroy(plan);
}

TEST(parts_are_even_for_any_shape)
{
    for (int count = 2; count <= 5; count += 3) {
        assert_parts_are_even(TENSOR("ND", RESTRIDE_U8, SHAPE(3000000)), "ND", count);
        assert_parts_are_even(TENSOR("NCHW", RESTRIDE_U8, SHAPE(1, 3, 1, 999999)), "NHWC", count);
        assert_parts_are_even(TENSOR("NHWC", RESTRIDE_U8, SHAPE(1, 999999, 1, 3)), "NCHW", count);
        assert_parts_are_even(TENSOR("NCHW", RESTRIDE_U8, SHAPE(1, 3, 300, 300)), "NC1HWC0", count);
        assert_parts_are_even(TENSOR("NCHW", RESTRIDE_U8, SHAPE(1, 33, 220, 220)), "NC1HWC0",
                              count);
        assert_parts_are_even(TENSOR("ND", RESTRIDE_U8, SHAPE(1, 200000)), "FRACTAL_NZ", count);
    }
}

TEST(parts_may_outnumber_the_elements)
{
    restride_plan *plan = plan_of(TENSOR("HW", RESTRIDE_U8, SHAPE(2, 2)), NULL, TENSOR("WH"), NULL);
    uint8_t result[4] = {0};
    for (int part = 999; part >= 0; part--)
        assert_ok(
            restride_plan_run_part(plan, BYTES(1, 2, 3, 4), 4, result, 4, part, 1000, &error));
    assert_memory_equal(result, BYTES(1, 3, 2, 4), 4);
    assert_ok(restride_plan_run_part(plan, BYTES(1, 2, 3, 4), 4, result, 4, INT32_MAX - 1,
                                     INT32_MAX, &error));
    restride_plan_destroy(plan);
}

/* By their numbers, because the system lists a thread for a while after it has been joined. */
static int threads_since(const thread_list *before)
{
    thread_list now = list_threads();
    int count = now.count;
    for (int i = 0; i < now.count; i++)
        for (int j = 0; j < before->count; j++)
            count -= now.ids[i] == before->ids[j];
    return count;
}

TEST(workers_start_for_large_jobs_only_and_can_be_stopped)
{
    prepare_job();
    if (!TEST_THREADS || list_threads().count == 0) {
        print_message("needs a build with the pool, and /proc\n");
        skip();
    }
    assert_true(runs_right(job.plan, 3));
    restride_stop_threads();
    thread_list idle = list_threads();

    assert_true(runs_right(job.plan, 1));
    uint8_t result[4];
    assert_ok(restride_cast(RESTRIDE_U8, BYTES(1), 1, 1, RESTRIDE_F32, result, 4, &error));
    assert_int_equal(threads_since(&idle), 0);

    assert_true(runs_right(job.plan, 2));
    assert_true(threads_since(&idle) > 0);
    restride_stop_threads();
    for (int i = 0; i < 60000 && threads_since(&idle) > 0; i++)
        usleep(1000);
    assert_int_equal(threads_since(&idle), 0);
}

static bool runs_right_and_stops(void)
{
    const bool right = runs_right(job.plan, 3);
    restride_stop_threads();
    return right;
}

static void *run_until_told(void *argument)
{
    caller *self = argument;
    while (!atomic_load((atomic_bool *)self->shared))
        self->failed |= !runs_right(job.plan, 2);
    return NULL;
}

TEST(the_pool_survives_fork)
{
    if (setting("RESTRIDE_TEST_NO_FORK", 0)) {
        print_message(
            "RESTRIDE_TEST_NO_FORK is set: the runtime cannot start threads in a child\n");
        skip();
    }
    prepare_job();
    assert_true(runs_right(job.plan, 3));
    assert_true(holds_in_a_child(runs_right_and_stops));
    assert_true(runs_right(job.plan, 3));

    /* Now the fork comes while other threads are inside the pool. */
    atomic_bool stop = false;
    caller callers[CALLERS];
    start_callers(callers, run_until_told, &stop);
    bool right = true;
    for (int i = 0; i < ROUNDS; i++)
        right &= holds_in_a_child(runs_right_and_stops);
    atomic_store(&stop, true);
    join_callers(callers);
    assert_true(right);
}

RUN_TESTS(CASE(threads_share_a_plan_and_the_pool), CASE(the_pool_can_be_stopped_while_it_is_in_use),
          CASE(unequal_cores_give_the_same_result), CASE(little_cores_do_not_hold_up_big_ones),
          CASE(a_hosts_threads_run_the_parts_at_once),
          CASE(plans_with_strides_may_share_packed_bytes), CASE(parts_are_even_for_any_shape),
          CASE(parts_may_outnumber_the_elements),
          CASE(workers_start_for_large_jobs_only_and_can_be_stopped), CASE(the_pool_survives_fork))
