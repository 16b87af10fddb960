/* Strategies that small random cases seldom reach, such as detours, weaves and crossings. */
#include "trial.h"

#include "api/plan.h"

#include <reference/generate.h>

enum {
    CASES = 40,
    MOST_SEEDS = 30000,
    ELEMENTS = 70000
};

static void finish(ref_random *random, ref_case *c)
{
    ref_random_storage(random, &c->input, 0, true, &c->source);
    ref_random_storage(random, ref_tensor_after(c, c->step_count), 0, false, &c->destination);
    ref_case_finish(random, c);
}

static void add_transposition(ref_random *random, ref_case *c)
{
    const ref_tensor before = *ref_tensor_after(c, c->step_count);
    ref_step *turn = &c->steps[c->step_count++];
    *turn = (ref_step){REF_TRANSPOSE, .result = before};
    ref_permutation(random, before.shape.rank, turn->order);
    for (int i = 0; i < before.shape.rank; i++)
        turn->result.shape.extent[i] = before.shape.extent[turn->order[i]];
}

/* Short axes with a long one among them, in a new order; sometimes with a cast as well. */
static ref_case *knotted_case(uint64_t seed)
{
    static const restride_dtype types[] = {RESTRIDE_U8, RESTRIDE_I8, RESTRIDE_F16, RESTRIDE_U4};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    const int rank = (int)ref_between(&random, 4, 6);
    c->seed = seed;
    c->input = (ref_tensor){{rank}, .type = types[seed % REF_COUNT(types)]};
    int64_t *extents = c->input.shape.extent, others = 1;
    const int long_axis = ref_below(&random, rank - 2);
    for (int i = 0; i < rank; i++)
        others *= extents[i] = i == long_axis ? 1 : ref_between(&random, 2, 7);
    extents[long_axis] = ELEMENTS / others + 1;

    add_transposition(&random, c);
    if (seed % 3 == 0)
        c->step_count += ref_random_step(&random, REF_CAST, &c->steps[0].result, &c->steps[1]);
    finish(&random, c);
    return c;
}

/* Long rows, mostly of whole lines, under one or two steps of arithmetic. */
static ref_case *arithmetic_case(uint64_t seed)
{
    static const ref_step_kind kinds[] = {REF_CAST, REF_NORMALIZE, REF_QUANTIZE, REF_DEQUANTIZE};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    const int64_t planes = ref_between(&random, 1, 4);
    const int64_t length = 64 * ref_between(&random, 1, 9) + ref_one_in(&random, 5);
    c->seed = seed;
    c->input = (ref_tensor){{3, {planes, ELEMENTS / planes / length + 1, length}},
                            .type = ref_random_type(&random, false)};
    for (int i = 0; i < 2; i++)
        c->step_count +=
            ref_random_step(&random, kinds[ref_below(&random, REF_COUNT(kinds))],
                            ref_tensor_after(c, c->step_count), &c->steps[c->step_count]);
    finish(&random, c);
    return c;
}

/* A few taps that move to the inside, or out of it. */
static ref_case *woven_case(uint64_t seed)
{
    static const restride_dtype types[] = {RESTRIDE_U8, RESTRIDE_F16, RESTRIDE_F32, RESTRIDE_F64};
    static const int orders[][4] = {{0, 3, 1, 2}, {3, 0, 1, 2}, {3, 1, 0, 2}};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    const int64_t woven[] = {ref_between(&random, 1, 3), ref_between(&random, 1, 9),
                             ref_one_in(&random, 2) ? 16 : ref_between(&random, 8, 150),
                             ref_between(&random, 2, RSD_MOST_STRANDS)};
    const int *order = orders[ref_below(&random, REF_COUNT(orders))];
    const bool parts = ref_one_in(&random, 2);
    c->seed = seed;
    c->input = (ref_tensor){{4}, .type = types[ref_below(&random, REF_COUNT(types))]};
    ref_step *turn = &c->steps[c->step_count++];
    *turn = (ref_step){REF_TRANSPOSE, c->input};
    for (int i = 0; i < 4; i++) {
        c->input.shape.extent[i] = woven[parts ? i : order[i]];
        turn->result.shape.extent[i] = woven[parts ? order[i] : i];
        turn->order[parts ? i : order[i]] = parts ? order[i] : i;
    }
    finish(&random, c);
    return c;
}

static ref_case *matrix_case(uint64_t seed, int log_width, int64_t rows, int64_t columns)
{
    static const restride_dtype types[] = {RESTRIDE_U8, RESTRIDE_F16, RESTRIDE_F32, RESTRIDE_F64};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    c->seed = seed;
    c->input = (ref_tensor){{2, {rows, columns}}, .type = types[log_width]};
    ref_step *turn = &c->steps[c->step_count++];
    *turn = (ref_step){REF_TRANSPOSE, c->input, .order = {1, 0}};
    turn->result.shape = (ref_shape){2, {columns, rows}};
    finish(&random, c);
    return c;
}

/* Source rows of about a page, and sometimes destination rows too. */
static ref_case *wide_case(uint64_t seed)
{
    ref_random random = {~seed};
    const int log_width = ref_below(&random, 4);
    const int64_t columns = (4096 >> log_width) + ref_one_in(&random, 4);
    const int64_t rows =
        log_width == 3 && ref_one_in(&random, 4) ? 512 : ref_between(&random, 17, 90);
    return matrix_case(seed, log_width, rows, columns);
}

/* Destination rows of a page. */
static ref_case *tall_case(uint64_t seed)
{
    ref_random random = {~seed};
    const int log_width = ref_below(&random, 3);
    return matrix_case(seed, log_width, 4096 >> log_width, ref_between(&random, 64, 130));
}

/* Even extents of 4-bit elements in a new order, and sometimes one more move before that. */
static ref_case *paired_case(uint64_t seed)
{
    static const ref_step_kind kinds[] = {REF_SLICE, REF_PAD, REF_TILE, REF_ROLL};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    const int rank = (int)ref_between(&random, 2, 3);
    c->seed = seed;
    c->input = (ref_tensor){{rank}, .type = RESTRIDE_U4};
    for (int i = 0; i < rank; i++)
        c->input.shape.extent[i] = 2 * ref_between(&random, 1,
                                                   ref_one_in(&random, 3) ? 4
                                                   : rank == 2            ? 250
                                                                          : 30);
    if (ref_one_in(&random, 2))
        c->step_count += ref_random_step(&random, kinds[ref_below(&random, REF_COUNT(kinds))],
                                         &c->input, c->steps);
    add_transposition(&random, c);
    finish(&random, c);
    return c;
}

/* Many small planes, each padded or rolled. */
static ref_case *bordered_case(uint64_t seed)
{
    static const restride_dtype types[] = {RESTRIDE_U8, RESTRIDE_F16, RESTRIDE_F32, RESTRIDE_U4};
    ref_random random = {seed};
    ref_case *c = ref_allocate(1, sizeof *c);
    const int64_t height = ref_between(&random, 1, 9), width = ref_between(&random, 1, 12);
    c->seed = seed;
    c->input = (ref_tensor){{3, {ELEMENTS / height / width, height, width}},
                            .type = types[seed % REF_COUNT(types)]};
    c->step_count +=
        ref_random_step(&random, ref_one_in(&random, 4) ? REF_ROLL : REF_PAD, &c->input, c->steps);
    finish(&random, c);
    return c;
}

static bool transposes_by_a_detour(restride_dtype dtype, int64_t rows)
{
    restride_plan *plan =
        plan_of(TENSOR(.layout = "HW", .dtype = dtype, SHAPE(rows, 128)), NULL,
                TENSOR(.layout = "WH"), PLAN_OPTIONS(.stores = RESTRIDE_STORES_CACHED));
    const bool detours = plan_says(plan, "as a detour");
    restride_plan_destroy(plan);
    return detours;
}

static void try_those_that_say(ref_case *make(uint64_t), restride_stores stores, const char *words)
{
    try_cases_that_say(make, stores, words, 3 + CASES / thinning(), MOST_SEEDS);
}

TEST(detours)
{
    try_those_that_say(knotted_case, RESTRIDE_STORES_CACHED, "as a detour");
}

TEST(weaves)
{
    const rsd_kernels *best = rsd_find_kernels(NULL);
    if (best->lanes == 0)
        skip(); /* plain C has none */
    for (int strands = 2; strands <= RSD_MOST_STRANDS; strands++) {
        for (int parts = 0; parts < 2 && best->weave[strands][parts]; parts++) {
            char words[32];
            snprintf(words, sizeof words, "%sweave*%d strands", parts ? "un" : " ", strands);
            try_those_that_say(woven_case, RESTRIDE_STORES_CACHED, words);
        }
    }
}

/* Transposes a matrix of words, as planned for the family whose permutes are cheap. */
static void check_permuting(int64_t rows, int64_t columns, int words)
{
    const rsd_processor zen = {.family = RSD_FAMILY_ZEN,
                               .private_cache = 1 << 20,
                               .shared_cache = 1 << 25,
                               .line = 64,
                               .page = 4096};
    const rsd_machine machine = rsd_machine_of(zen, rsd_find_kernels("avx512"));
    const restride_dtype dtype = words == 1 ? RESTRIDE_U16 : RESTRIDE_U32;
    const size_t size = (size_t)(rows * columns * words) * sizeof(uint16_t);
    restride_plan *plan;
    assert_ok(rsd_plan_for(&machine, TENSOR("HW", dtype, SHAPE(rows, columns)), NULL, TENSOR("WH"),
                           NULL, &plan, &error));
    assert_true(plan_says(plan, "by permutes"));

    guarded in = guarded_create(NULL, size, GUARD_AFTER),
            out = guarded_create(NULL, size, GUARD_AFTER);
    uint16_t *from = (uint16_t *)(void *)in.data, *to = (uint16_t *)(void *)out.data;
    for (int64_t i = 0; i < rows * columns * words; i++)
        from[i] = (uint16_t)i;
    assert_ok(restride_plan_run(plan, from, size, to, size, &error));
    for (int64_t i = 0; i < rows * columns * words; i++) {
        const int64_t row = i / words % rows, column = i / words / rows;
        assert_int_equal(to[i], (row * columns + column) * words + i % words);
    }
    assert_true(guarded_is_intact(&out));
    guarded_destroy(&in);
    guarded_destroy(&out);
    restride_plan_destroy(plan);
}

TEST(weaves_by_permutes)
{
    if (!restride_isa_available("avx512"))
        skip();
    for (int words = 1; words <= 2; words++) {
        for (int strands = 4; strands <= RSD_MOST_STRANDS; strands++) {
            for (int64_t length = 609; length <= 640 && strands * words != 16; length++) {
                check_permuting(length, strands, words);
                check_permuting(strands, length, words);
            }
        }
    }
}

TEST(swaths)
{
    if (!restride_isa_available("avx2"))
        skip();
    try_those_that_say(wide_case, RESTRIDE_STORES_CACHED, "in swaths");
}

TEST(detours_to_rows_a_page_apart)
{
    if (!restride_isa_available("avx2"))
        skip();
    assert_true(transposes_by_a_detour(RESTRIDE_F16, 2048));
    assert_false(transposes_by_a_detour(RESTRIDE_F16, 2048 + 32));
    assert_true(transposes_by_a_detour(RESTRIDE_U8, 4096));
    assert_false(transposes_by_a_detour(RESTRIDE_U8, 4096 + 64));
    assert_true(transposes_by_a_detour(RESTRIDE_U8, 2048));
    try_those_that_say(tall_case, RESTRIDE_STORES_CACHED, "as a detour");
}

TEST(crossings)
{
    try_those_that_say(paired_case, RESTRIDE_STORES_CACHED, "cross*into scratch");
    try_those_that_say(paired_case, RESTRIDE_STORES_CACHED, "into scratch*cross");
}

TEST(joint_spreads)
{
    if (!rsd_find_kernels(NULL)->shuffle[1])
        skip();
    try_those_that_say(bordered_case, RESTRIDE_STORES_CACHED, "joint spread");
    try_those_that_say(bordered_case, RESTRIDE_STORES_CACHED, "unpack*joint spread");
}

/* Its 64 rows of the source lie 32 KiB apart, and each visit takes only half a line of one. */
TEST(a_copy_of_short_runs_keeps_to_few_crowded_rows)
{
    restride_plan *plan =
        plan_of(TENSOR(.layout = "FRACTAL_NZ(c0=8)", .dtype = RESTRIDE_F32, SHAPE(1024, 512)), NULL,
                TENSOR(.layout = "ND"), PLAN_OPTIONS(.stores = RESTRIDE_STORES_CACHED));
    const rsd_task *task = plan->schedule.tasks;
    assert_int_equal(task->box.loops[1].stride[RSD_SOURCE], 32 << 10);
    assert_in_range(task->tile[1], 2, 8);
    restride_plan_destroy(plan);
}

static bool streams_by_scratch(rsd_family family, int64_t rows)
{
    const rsd_processor processor = {family, 512 << 10, 32 << 20, 64, 4096, 1};
    const rsd_machine machine = rsd_machine_of(processor, rsd_find_kernels("avx2"));
    restride_plan *plan;
    assert_ok(rsd_plan_for(&machine, TENSOR("HW", RESTRIDE_F32, SHAPE(rows, 4000)), NULL,
                           TENSOR("WH"), NULL, &plan, &error));
    const bool by_scratch = plan_says(plan, "transpose*into scratch*stream 256 x");
    assert_int_equal(plan_says(plan, "transpose and stream"), !by_scratch);
    restride_plan_destroy(plan);
    return by_scratch;
}

TEST(rows_that_share_a_memory_channel_are_stored_in_longer_runs)
{
    if (!restride_isa_available("avx2"))
        skip();
    assert_true(streams_by_scratch(RSD_FAMILY_EARLY_ZEN, 4096));
    assert_false(streams_by_scratch(RSD_FAMILY_EARLY_ZEN, 4096 + 16));
    assert_false(streams_by_scratch(RSD_FAMILY_ZEN, 4096));
}

/* The 1932 rows of its output would crowd the cache if all lay as far apart as the first 12 do. */
TEST(rows_of_several_loops_are_not_taken_for_crowded)
{
    if (rsd_find_kernels(NULL)->lanes == 0)
        skip();
    restride_plan *plan = plan_of(TENSOR("NCHW", RESTRIDE_F16, SHAPE(32, 17, 161, 12)), NULL,
                                  TENSOR("WNHC"), PLAN_OPTIONS(.stores = RESTRIDE_STORES_CACHED));
    assert_false(plan_says(plan, "by element"));
    restride_plan_destroy(plan);
}

TEST(a_repeated_transposition_is_made_once)
{
    restride_steps *steps = new_steps();
    restride_steps_transpose(steps, 2, INTS(1, 0));
    restride_steps_tile(steps, 2, I64(3, 1));
    restride_plan *plan =
        plan_of(TENSOR("ND", RESTRIDE_U8, SHAPE(1024, 1024)), steps, TENSOR("ND"), NULL);
    assert_true(plan->schedule.tasks->traits.repeats);
    assert_true(plan->schedule.tasks->pipelines->ends_from_scratch);
    restride_plan_destroy(plan);
}

/* The fill's periods are one long loop, but those of the data come in threes. */
TEST(no_bundle_has_tiles_of_a_few_short_periods)
{
    restride_steps *steps = new_steps();
    restride_steps_pad(steps, 2, I64(0, 1), I64(0, 2), restride_int(0));
    restride_steps_tile(steps, 2, I64(1, 3));
    restride_plan *plan =
        plan_of(TENSOR("ND", RESTRIDE_F16, SHAPE(20000, 11)), steps, TENSOR("ND"), NULL);
    for (int i = 0; i < plan->schedule.task_count; i++) {
        const rsd_bundle *bundle = plan->schedule.tasks[i].bundle;
        assert_true(!bundle || bundle->tile_size[0] >= 2048);
    }
    restride_plan_destroy(plan);
}

TEST(tables_that_serve_several_runs)
{
    try_those_that_say(arithmetic_case, RESTRIDE_STORES_CACHED, "by table, * times");
}

TEST(conversions)
{
    try_those_that_say(arithmetic_case, RESTRIDE_STORES_CACHED, "convert");
}

TEST(conversions_that_expand_their_parameters)
{
    try_those_that_say(arithmetic_case, RESTRIDE_STORES_CACHED, "parameters:");
}

TEST(conversions_that_stream_their_results)
{
    if (!restride_isa_available("avx2"))
        skip();
    try_those_that_say(arithmetic_case, RESTRIDE_STORES_STREAMING, "streaming its results");
}

RUN_TESTS(CASE(detours), CASE(weaves), CASE(weaves_by_permutes), CASE(swaths),
          CASE(detours_to_rows_a_page_apart), CASE(crossings), CASE(joint_spreads),
          CASE(a_copy_of_short_runs_keeps_to_few_crowded_rows),
          CASE(rows_that_share_a_memory_channel_are_stored_in_longer_runs),
          CASE(rows_of_several_loops_are_not_taken_for_crowded),
          CASE(a_repeated_transposition_is_made_once),
          CASE(no_bundle_has_tiles_of_a_few_short_periods), CASE(tables_that_serve_several_runs),
          CASE(conversions), CASE(conversions_that_expand_their_parameters),
          CASE(conversions_that_stream_their_results))
