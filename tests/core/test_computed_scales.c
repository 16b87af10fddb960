/* Scales that follow from the values, against their definition. */
#include "recoding_runs.h"

#include "api/plan.h"
#include "schedule/strips.h"

#include <math.h>
#include <stdio.h>

#define SCALING(...) (&(restride_scaling)RESTRIDE_SCALING(__VA_ARGS__))

enum {
    RANK = 3
};

typedef struct example {
    restride_dtype source, codes;
    bool asymmetric;
    int64_t shape[RANK], block[RANK];
    int64_t count, group_count;
    void *values;
} example;

static int64_t groups_along(const example *e, int axis)
{
    return (e->shape[axis] + e->block[axis] - 1) / e->block[axis];
}

static int64_t group_of(const example *e, int64_t index)
{
    int64_t group = 0, stride = 1;
    for (int axis = RANK - 1; axis >= 0; axis--) {
        group += index % e->shape[axis] / e->block[axis] * stride;
        index /= e->shape[axis];
        stride *= groups_along(e, axis);
    }
    return group;
}

static example random_example(uint64_t seed)
{
    static const restride_dtype sources[] = {RESTRIDE_F32, RESTRIDE_F16, RESTRIDE_BF16,
                                             RESTRIDE_F64};
    static const restride_dtype codes[] = {RESTRIDE_I8,     RESTRIDE_U8,     RESTRIDE_I4,
                                           RESTRIDE_U4,     RESTRIDE_I2,     RESTRIDE_U5,
                                           RESTRIDE_I16,    RESTRIDE_U16,    RESTRIDE_F8E4M3FN,
                                           RESTRIDE_F8E5M2, RESTRIDE_F4E2M1, RESTRIDE_F8E4M3FNUZ};
    static const int64_t sides[] = {1, 2, 7, 20, 33}, rows[] = {1, 3, 32, 64, 100, 576};
    static const int64_t blocks[] = {1, 1, 2, 5, 16, 32, 64, 1000};
    ref_random random = {seed};
    example e = {REF_PICK(&random, sources), .count = 1, .group_count = 1};
    e.codes = REF_PICK(&random, codes);
    e.asymmetric = !ref_is_float(e.codes) && ref_one_in(&random, 2);
    for (int axis = RANK - 1; axis >= 0; axis--) {
        e.shape[axis] = axis == RANK - 1 ? REF_PICK(&random, rows) : REF_PICK(&random, sides);
        e.shape[axis] = e.count * e.shape[axis] > 6000 ? 2 : e.shape[axis];
        e.block[axis] = REF_PICK(&random, blocks);
        e.count *= e.shape[axis];
        e.group_count *= groups_along(&e, axis);
    }
    e.values = weights(e.source, e.count, seed);
    for (int64_t i = 0; i < e.count; i++) {
        if (group_of(&e, i) % 7 == 3)
            ref_set(e.source, e.values, i, 0);
    }
    return e;
}

/* Two rolls that undo each other, and a cast, leave a first job to run before the recoder. */
static restride_plan *plan_all_results(const example *e, bool has_first_job, uint64_t seed)
{
    restride_graph *graph = new_graph(TENSOR("ND", e->source, RANK, e->shape));
    restride_steps *steps = new_steps();
    for (int i = 0; i < 2 && has_first_job; i++)
        restride_steps_roll(steps, 1, I64(i == 0 ? 1 : -1), INTS(2));
    if (has_first_job)
        restride_steps_cast(steps, RESTRIDE_F32, RESTRIDE_OVERFLOW_DEFAULT);
    const restride_node input = restride_graph_steps(graph, 0, steps);
    for (int result = RESTRIDE_SCALING_CODES; result <= RESTRIDE_SCALING_MAXIMA; result++) {
        steps = new_steps();
        restride_steps_quantize_dynamic(
            steps, SCALING(e->codes, e->asymmetric, .block_rank = RANK, .block = e->block),
            (restride_scaling_result)result);
        restride_graph_destination(graph, restride_graph_steps(graph, input, steps), NULL);
    }
    return plan_in_short_strips(graph, *PLAN_OPTIONS(0), seed);
}

static picture_inputs source_of(const example *e)
{
    return one_source(e->values, (size_t)(e->count * ref_type_bits(e->source) / 8));
}

static void check_ranges(const example *e, const float *minima, const float *maxima)
{
    uint8_t *ends_met = ref_allocate(e->group_count, 1);
    for (int64_t i = 0; i < e->count; i++) {
        const float x = ref_to_float(e->source, ref_get(e->source, e->values, i));
        const int64_t g = group_of(e, i);
        assert_true(minima[g] <= x && x <= maxima[g]);
        ends_met[g] |= (uint8_t)((x == minima[g]) | (x == maxima[g]) << 1);
    }
    for (int64_t g = 0; g < e->group_count; g++)
        assert_int_equal(ends_met[g], 3);
    free(ends_met);
}

static void check_results(const example *e, restride_dtype zero_type, void *const *results)
{
    const float *minima = results[RESTRIDE_SCALING_MINIMA],
                *maxima = results[RESTRIDE_SCALING_MAXIMA];
    const float *scales = results[RESTRIDE_SCALING_SCALES];
    const float largest = ref_to_float(e->codes, ref_largest(e->codes));
    const float least = ref_is_signed_integer(e->codes) ? -largest - 1 : 0;
    check_ranges(e, minima, maxima);
    for (int64_t i = 0; i < e->count; i++) {
        const int64_t g = group_of(e, i);
        const float low = fminf(minima[g], 0), high = fmaxf(maxima[g], 0);
        float scale =
            e->asymmetric ? (high - low) / (largest - least) : fmaxf(high, -low) / largest;
        scale = scale == 0 ? 1 : scale;
        const float zero = e->asymmetric ? rintf(fminf(least - low / scale, largest)) : 0;
        const uint64_t x = ref_get(e->source, e->values, i);
        assert_true(scales[g] == scale);
        assert_true(
            ref_to_float(zero_type, ref_get(zero_type, results[RESTRIDE_SCALING_ZERO_POINTS], g)) ==
            zero);
        assert_int_equal(ref_get(e->codes, results[RESTRIDE_SCALING_CODES], i),
                         ref_quantize(e->source, x, scale, zero, e->codes).bits);
    }
}

static restride_run_options sharing(uint64_t seed)
{
    const int count = 1 + (int)(seed / 7 % 4);
    return seed % 7 < 2 ? *RUN_OPTIONS(.threads = 1, .part_count = count)
                        : *RUN_OPTIONS(.threads = count);
}

static void free_results(void **results)
{
    for (int i = 0; i < RECODING_MOST_RESULTS; i++)
        free(results[i]);
}

TEST(any_groups_give_the_definition)
{
    for (uint64_t seed = 1; seed <= 150 + 850U / thinning(); seed++) {
        const example e = random_example(seed);
        restride_plan *plan = plan_all_results(&e, seed % 5 == 0, seed);
        const restride_run_options options = sharing(seed);
        void *results[RECODING_MOST_RESULTS];
        assert_ok(run_exactly(plan, source_of(&e), &options, results));
        const restride_layout *zeros =
            restride_plan_destination_at(plan, RESTRIDE_SCALING_ZERO_POINTS);
        check_results(&e, restride_layout_dtype(zeros), results);
        restride_plan_destroy(plan);
        free_results(results);
        free(e.values);
    }
}

TEST(the_first_value_that_is_not_finite_is_named_on_any_threads)
{
    for (uint64_t seed = 1; seed <= 60 + 240U / thinning(); seed++) {
        const example e = random_example(seed);
        ref_random random = {seed};
        int64_t first = e.count;
        for (int i = 0; i < 3; i++) {
            const int64_t at = ref_between(&random, 0, e.count - 1);
            ref_set(e.source, e.values, at, ref_from_double(e.source, i == 0 ? NAN : -INFINITY));
            first = at < first ? at : first;
        }
        char place[80];
        snprintf(place, sizeof place, "at [%d, %d, %d] is", (int)(first / e.shape[2] / e.shape[1]),
                 (int)(first / e.shape[2] % e.shape[1]), (int)(first % e.shape[2]));
        restride_plan *plan = plan_all_results(&e, seed % 5 == 0, seed);
        void *results[RECODING_MOST_RESULTS];
        assert_refused(
            run_exactly(plan, source_of(&e), RUN_OPTIONS(.threads = 1 + (int)(seed % 4)), results),
            RESTRIDE_ERROR_QUANTIZATION, place, "needs finite values");
        restride_plan_destroy(plan);
        free_results(results);
        free(e.values);
    }
}

static restride_status try_scaling(const restride_scaling *scaling, int result)
{
    restride_steps *steps = new_steps();
    restride_steps_quantize_dynamic(steps, scaling, (restride_scaling_result)result);
    return try_plan(TENSOR("ND", RESTRIDE_F32, SHAPE(4, 6)), steps, NULL);
}

TEST(bad_descriptions_are_refused)
{
    const restride_status argument = RESTRIDE_ERROR_ARGUMENT, type = RESTRIDE_ERROR_TYPE;
    assert_refused(try_scaling(NULL, 0), argument, "scaling is NULL");
    assert_refused(try_scaling(SCALING(RESTRIDE_I8, .block_rank = 1), 0), argument, "block");
    assert_refused(try_scaling(SCALING(RESTRIDE_I8, .block_rank = -1, .block = I64(1)), 0),
                   argument, "-1");
    assert_refused(try_scaling(SCALING(RESTRIDE_I8), 5), argument, "result");
    assert_refused(try_scaling(SCALING(RESTRIDE_DTYPE_NONE), 0), type, "type");
    assert_refused(try_scaling(SCALING((restride_dtype)99), 0), type, "99");
    assert_refused(try_scaling(SCALING(RESTRIDE_OPAQUE), 0), type, "opaque");
    assert_refused(try_scaling(SCALING(RESTRIDE_BOOL), 0), type, "bool");
    assert_refused(try_scaling(SCALING(RESTRIDE_F8E8M0), 0), type, "f8e8m0");
    assert_ok(try_scaling(SCALING(RESTRIDE_I8, .block_rank = 1, .block = I64(INT64_MAX)), 0));
}

TEST(a_scaling_starts_with_its_size)
{
    guarded size_alone = guarded_create(&(size_t){sizeof(size_t)}, sizeof(size_t), GUARD_AFTER);
    assert_refused(try_scaling((const void *)size_alone.data, 0), RESTRIDE_ERROR_ARGUMENT,
                   "scaling", "struct_size");
    guarded_destroy(&size_alone);

    struct {
        restride_scaling known;
        int64_t future;
    } newer = {{sizeof newer, RESTRIDE_I8}, 0};
    assert_ok(try_scaling(&newer.known, 0));
    newer.future = 1;
    assert_refused(try_scaling(&newer.known, 0), RESTRIDE_ERROR_ARGUMENT, "scaling");
}

/* Otherwise one box would fall behind the other, and its groups would be measured again. */
TEST(whole_groups_and_short_ones_have_as_many_strips)
{
    restride_steps *steps = new_steps();
    restride_steps_quantize_dynamic(
        steps, SCALING(RESTRIDE_I8, .block_rank = 2, .block = I64(1, 16)), RESTRIDE_SCALING_CODES);
    restride_plan *plan =
        plan_of(TENSOR("ND", RESTRIDE_F32, SHAPE(1637, 731)), steps, TENSOR("ND"), NULL);
    const rsd_strips *strips = plan->relay->schedule;
    assert_int_equal(strips->task_count, 2);
    assert_int_equal(strips->tasks[0].strip_count, strips->tasks[1].strip_count);
    restride_plan_destroy(plan);
}

TEST(a_plan_for_a_huge_tensor_does_not_overflow)
{
    for (int power = 50; power <= 58; power++) {
        for (int result = RESTRIDE_SCALING_CODES; result <= RESTRIDE_SCALING_SCALES; result++) {
            restride_steps *steps = new_steps();
            restride_steps_quantize_dynamic(steps, SCALING(RESTRIDE_I3, .per_axis = 1, .axis = 1),
                                            (restride_scaling_result)result);
            const restride_status status =
                try_plan(TENSOR("ND", RESTRIDE_F16, SHAPE(2, INT64_C(1) << power)), steps, NULL);
            assert_true(status == RESTRIDE_OK || strstr(error.message, "too large"));
        }
    }
}

RUN_TESTS(CASE(any_groups_give_the_definition),
          CASE(the_first_value_that_is_not_finite_is_named_on_any_threads),
          CASE(bad_descriptions_are_refused), CASE(a_scaling_starts_with_its_size),
          CASE(whole_groups_and_short_ones_have_as_many_strips),
          CASE(a_plan_for_a_huge_tensor_does_not_overflow))
