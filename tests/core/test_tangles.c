/* Chains with too many boxes for a plan, which then runs in passes or computes each index. */
#include "trial.h"

#include <reference/generate.h>

enum {
    ROWS = 127,
    COLUMNS = 113,
    SHUFFLES = 3,
    CASES = 12
};

static const ref_tensor *last(const ref_case *c)
{
    return ref_tensor_after(c, c->step_count);
}

static void try_step(ref_random *random, ref_case *c, ref_step_kind kind)
{
    c->step_count += ref_random_step(random, kind, last(c), &c->steps[c->step_count]);
}

/* Transposes the matrix, and reads the result in the old shape. */
static void add_shuffle(ref_case *c)
{
    ref_tensor matrix = *last(c), turned = matrix;
    turned.shape.extent[0] = matrix.shape.extent[1];
    turned.shape.extent[1] = matrix.shape.extent[0];
    c->steps[c->step_count++] = (ref_step){REF_TRANSPOSE, turned, .order = {1, 0}};
    c->steps[c->step_count++] = (ref_step){REF_RESHAPE, matrix};
}

static ref_case *tangled_case(uint64_t seed)
{
    static const ref_step_kind before[] = {REF_CAST, REF_NORMALIZE, REF_PAD};
    static const ref_step_kind after[] = {REF_CAST, REF_PAD, REF_QUANTIZE, REF_TRANSPOSE};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    c->seed = seed;
    c->input = (ref_tensor){{2, {ROWS, COLUMNS}}, .type = ref_random_type(&random, false)};
    try_step(&random, c, before[seed % REF_COUNT(before)]);
    for (int i = 0; i < SHUFFLES; i++)
        add_shuffle(c);
    try_step(&random, c, after[seed % REF_COUNT(after)]);
    ref_random_storage(&random, &c->input, 0, true, &c->source);
    ref_random_storage(&random, last(c), 0, false, &c->destination);
    ref_case_finish(&random, c);
    return c;
}

TEST(tangled_chains_match_the_reference)
{
    int count = 4 + (CASES - 4) / thinning(), computing = 0, passing = 0;
    for (int seed = 1; seed <= count; seed++) {
        ref_case *c = tangled_case((uint64_t)seed);
        computing += case_plan_says(c, RESTRIDE_STORES_AUTO, "each element's index is computed");
        passing += case_plan_says(c, RESTRIDE_STORES_AUTO, "through a workspace");
        assert_true(trial_passes(c));
        ref_case_destroy(c);
    }
    print_message("%d of %d plans compute each index, and %d have passes\n", computing, count,
                  passing);
    assert_true(2 * computing >= count && 2 * passing >= count);
}

/* Two steps of any of these kinds, and then a take. */
static ref_case *taking_case(uint64_t seed)
{
    static const ref_step_kind before[] = {REF_CAST, REF_NORMALIZE, REF_PAD,       REF_DEQUANTIZE,
                                           REF_TILE, REF_SLICE,     REF_TRANSPOSE, REF_QUANTIZE};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    c->seed = seed;
    c->input = (ref_tensor){{3, {ROWS, COLUMNS, ref_between(&random, 5, 9)}},
                            .type = ref_random_type(&random, false)};
    for (int i = 0; i < 2; i++)
        try_step(&random, c, before[ref_below(&random, REF_COUNT(before))]);
    try_step(&random, c, REF_TAKE);
    ref_random_storage(&random, &c->input, 0, true, &c->source);
    ref_random_storage(&random, last(c), 0, false, &c->destination);
    ref_case_finish(&random, c);
    return c;
}

/* A take between two steps, the later of which may cut its indices into several loops. */
static ref_case *cutting_case(uint64_t seed)
{
    static const ref_step_kind others[] = {REF_CAST, REF_NORMALIZE, REF_PAD,
                                           REF_TAKE, REF_QUANTIZE,  REF_TRANSPOSE};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    c->seed = seed;
    c->input = (ref_tensor){{2, {ref_between(&random, 5, 9), ROWS * COLUMNS}},
                            .type = ref_random_type(&random, false)};
    try_step(&random, c, others[ref_below(&random, REF_COUNT(others))]);
    try_step(&random, c, REF_TAKE);
    try_step(&random, c, REF_WINDOWS);
    try_step(&random, c, others[ref_below(&random, REF_COUNT(others))]);
    ref_random_storage(&random, &c->input, 0, true, &c->source);
    ref_random_storage(&random, last(c), 0, false, &c->destination);
    ref_case_finish(&random, c);
    return c;
}

TEST(takes_in_a_second_pass_match_the_reference)
{
    const int wanted = 3 + 2 * CASES / thinning();
    try_cases_that_say(taking_case, RESTRIDE_STORES_AUTO, "pass 2 of 2*over indices", wanted,
                       100 * wanted);
}

TEST(takes_in_a_first_pass_match_the_reference)
{
    const int wanted = 3 + 2 * CASES / thinning();
    try_cases_that_say(cutting_case, RESTRIDE_STORES_AUTO, "pass 1 of*over indices*pass 2 of",
                       wanted, 1000 * wanted);
}

static restride_status read_zeros(void *context, int64_t offset, void *data, size_t size,
                                  restride_error *out)
{
    (void)offset;
    (void)out;
    ++*(int *)context;
    memset(data, 0, size);
    return RESTRIDE_OK;
}

static restride_status drop(void *context, int64_t offset, const void *data, size_t size,
                            restride_error *out)
{
    (void)offset;
    (void)data;
    (void)size;
    (void)out;
    ++*(int *)context;
    return RESTRIDE_OK;
}

static int count_transfers(const restride_plan *plan, size_t memory, void *buffer)
{
    int count = 0;
    const restride_stream stream =
        RESTRIDE_STREAM(.read = read_zeros, .write = drop, .context = &count, .memory = memory,
                        .buffer = buffer);
    assert_ok(restride_plan_stream(plan, &stream, NULL, &error));
    return count;
}

/* No window could have all its boxes, so only passes make do with one read and one write. */
TEST(a_stream_with_room_of_its_own_runs_the_passes)
{
    restride_steps *steps = new_steps();
    for (int i = 0; i < SHUFFLES; i++) {
        restride_steps_transpose(steps, 2, INTS(1, 0));
        restride_steps_reshape(steps, LIST(ROWS, COLUMNS));
    }
    restride_plan *plan =
        plan_of(TENSOR("ND", RESTRIDE_U8, SHAPE(ROWS, COLUMNS)), steps, TENSOR("ND"), NULL);
    const size_t room = (size_t)2 * ROWS * COLUMNS + restride_plan_workspace_size(plan);
    void *buffer = malloc(room);
    assert_int_equal(count_transfers(plan, room, NULL), 2);
    assert_true(count_transfers(plan, room - 1, NULL) > 2);
    assert_true(count_transfers(plan, room, buffer) > 2);
    free(buffer);
    restride_plan_destroy(plan);
}

RUN_TESTS(CASE(a_stream_with_room_of_its_own_runs_the_passes),
          CASE(tangled_chains_match_the_reference),
          CASE(takes_in_a_second_pass_match_the_reference),
          CASE(takes_in_a_first_pass_match_the_reference))
