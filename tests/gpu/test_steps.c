/* test_gpu_steps DEVICE: operands, graphs and computed scales give the CPU's bytes and errors. */
#include "rig.h"

#include <math.h>
#include <restride/restride.h>

#define SHAPE(...)                                                                                 \
    .rank = COUNT_OF(((int64_t[]){__VA_ARGS__})), .shape = (int64_t[])                             \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define TENSOR(...) (&(restride_tensor)RESTRIDE_TENSOR(__VA_ARGS__))
#define INPUT(array)                                                                               \
    {                                                                                              \
        array, sizeof(array)                                                                       \
    }
#define INPUTS(...)                                                                                \
    COUNT_OF(((restride_input[]){__VA_ARGS__})), (restride_input[])                                \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

enum {
    ROWS = 37,
    COLUMNS = 200,
    COUNT = ROWS * COLUMNS,
    ON_HOST = INT32_MAX
};

static restride_gpu *gpu;
static _Alignas(16) float values[COUNT + 16];
static _Alignas(16) uint16_t halves[COUNT]; /* finite as f16 and as bf16 */
static _Alignas(16) uint8_t bytes[COUNT];

static void make_data(void)
{
    uint32_t state = 1;
    for (int i = 0; i < COUNT; i++) {
        state = state * 1664525 + 1013904223;
        bytes[i] = (uint8_t)(state >> 24);
        halves[i] = (uint16_t)((state >> 8 & 0x87FF) | 0x3800);
        values[i] = ((float)(state >> 12) - 400000) / 3000;
    }
}

static restride_values operand(int number, restride_dtype dtype, const int64_t *count)
{
    return restride_operand(number, dtype, count ? 1 : 0, count);
}

/* Takes over the steps. */
static restride_plan *plan_of(const restride_tensor *from, restride_steps *steps,
                              const restride_tensor *to)
{
    restride_plan *plan;
    EXPECT_OK(restride_plan_create(from, steps, to, NULL, &plan, &error));
    restride_steps_destroy(steps);
    return plan;
}

static restride_status check(const restride_plan *plan, restride_input source, int operand_count,
                             const restride_input *operands, unsigned host_operands)
{
    const restride_buffers inputs =
        RESTRIDE_BUFFERS(.source_count = 1, .operand_count = operand_count, .sources = &source,
                         .operands = operands);
    expect_as_on_cpu(gpu, plan, &inputs, (rig_way){.host_operands = host_operands});
    return error.status;
}

static void scales_lie_on_either_side(void)
{
    restride_steps *steps = restride_steps_create();
    const int64_t rows = ROWS;
    restride_steps_normalize(steps, operand(0, RESTRIDE_F64, NULL), operand(1, RESTRIDE_F32, NULL),
                             0);
    const restride_quantization by_row =
        RESTRIDE_QUANTIZATION(.scale = operand(2, RESTRIDE_BF16, &rows),
                              .zero_point = operand(3, RESTRIDE_I4, &rows));
    restride_steps_quantize(steps, &by_row, RESTRIDE_I8);
    restride_plan *plan = plan_of(TENSOR(.dtype = RESTRIDE_F32, SHAPE(ROWS, COLUMNS)), steps, NULL);
    const double mean[] = {1.25};
    const float factor[] = {0.001F};
    uint16_t scales[ROWS];
    memcpy(scales, halves, sizeof scales);
    const restride_input source = INPUT(values);
    const restride_input operands[] = {INPUT(mean), INPUT(factor), INPUT(scales), INPUT(bytes)};
    EXPECT_OK(check(plan, source, 4, operands, 0));
    EXPECT_OK(check(plan, source, 4, operands, ON_HOST));
    scales[30] = 0;
    EXPECT_REFUSED(check(plan, source, 4, operands, 0), RESTRIDE_ERROR_QUANTIZATION, "scale[30]");
    EXPECT_REFUSED(check(plan, source, 4, operands, ON_HOST), RESTRIDE_ERROR_QUANTIZATION,
                   "scale[30]");
    restride_plan_destroy(plan);
}

static void pad_values_lie_on_either_side(void)
{
    /* With the second layout the reshape runs across blocks, which few boxes cannot describe. */
    static const char *const layouts[] = {"ND", "FRACTAL_NZ"};
    const int64_t rows = ROWS;
    for (int way = 0; way < 2 * COUNT_OF(layouts); way++) {
        restride_steps *steps = restride_steps_create();
        restride_steps_pad_values(steps, 1, (int[]){1}, (int64_t[]){2}, (int64_t[]){5},
                                  operand(0, RESTRIDE_F16, way % 2 ? &rows : NULL), 0);
        restride_steps_reshape(steps, 2, (int64_t[]){COLUMNS + 7, ROWS});
        restride_plan *plan = plan_of(TENSOR(.dtype = RESTRIDE_F16, SHAPE(ROWS, COLUMNS)), steps,
                                      TENSOR(.layout = layouts[way / 2], .dtype = RESTRIDE_F32));
        const restride_input source = INPUT(halves), given = {halves + 100, ROWS * sizeof *halves};
        EXPECT_OK(check(plan, source, 1, &given, way == 1 ? ON_HOST : 0));
        restride_plan_destroy(plan);
    }
}

/* The CPU repacks such scales in its workspace. */
static void scales_that_were_transposed_and_flattened(void)
{
    const restride_quantization each =
        RESTRIDE_QUANTIZATION(.scale =
                                  restride_operand(0, RESTRIDE_F16, 2, (int64_t[]){ROWS, COLUMNS}),
                              .block_rank = 2, .block = (int64_t[]){1, 1});
    restride_steps *steps = restride_steps_create();
    restride_steps_transpose(steps, 2, NULL);
    restride_steps_reshape(steps, 1, (int64_t[]){COUNT});
    restride_steps_dequantize(steps, NULL, RESTRIDE_F32, RESTRIDE_OVERFLOW_DEFAULT);
    restride_plan *plan = plan_of(
        TENSOR(.dtype = RESTRIDE_U8, SHAPE(ROWS, COLUMNS), .quantization = &each), steps, NULL);
    EXPECT(restride_plan_least_workspace_size(plan) > 0);
    EXPECT_OK(check(plan, (restride_input)INPUT(bytes), INPUTS(INPUT(halves)), 0));
    restride_plan_destroy(plan);
}

static void indices_and_tables(void)
{
    int32_t indices[] = {5, -1, 0, 36, 5, -37, 20};
    const int64_t count = COUNT_OF(indices);
    static const char *const layouts[] = {"ND", "ND", "FRACTAL_NZ(r0=1,c0=8)"};
    for (int way = 0; way < COUNT_OF(layouts); way++) {
        restride_steps *steps = restride_steps_create();
        restride_steps_take(steps, operand(0, RESTRIDE_I32, &count), way == 0 ? 0 : 1);
        restride_steps_lookup(steps, restride_operand(1, RESTRIDE_F32, 2, (int64_t[]){count, 256}),
                              way == 0 ? 0 : 1);
        restride_plan *plan =
            plan_of(TENSOR(.layout = layouts[way], .dtype = RESTRIDE_U8, SHAPE(ROWS, COLUMNS)),
                    steps, TENSOR(.layout = "ND"));
        const restride_input source = INPUT(bytes), operands[] = {INPUT(indices), INPUT(values)};
        indices[6] = 20;
        EXPECT_OK(check(plan, source, 2, operands, way == 1 ? ON_HOST : 0));
        indices[6] = COLUMNS;
        EXPECT_REFUSED(check(plan, source, 2, operands, way == 1 ? ON_HOST : 0),
                       RESTRIDE_ERROR_ARGUMENT, "indices[6]");
        restride_plan_destroy(plan);
    }
}

/*
 * Three pieces of `rows` rows, of which one is cast; padded, and split in two along the other axis.
 */
static void check_graph(restride_dtype dtype, int axis, int64_t rows, bool measures_loss)
{
    restride_graph *graph = restride_graph_create();
    restride_node pieces[3], parts[2];
    for (int i = 0; i < 3; i++)
        pieces[i] = restride_graph_source(
            graph, TENSOR(.dtype = i == 1 ? RESTRIDE_F32 : RESTRIDE_I8, SHAPE(rows, 21)));
    restride_steps *steps = restride_steps_create();
    restride_steps_pad(steps, 2, (int64_t[]){1, 0}, (int64_t[]){0, 3}, restride_float(2));
    restride_steps_cast(steps, dtype, RESTRIDE_OVERFLOW_SATURATE);
    const restride_node joined = restride_graph_concat(graph, 3, pieces, axis, RESTRIDE_F32);
    const int64_t sizes[] = {4, axis == 0 ? 20 : rows - 3};
    restride_graph_split(graph, restride_graph_steps(graph, joined, steps), 1 - axis, 2, sizes,
                         parts);
    for (int i = 0; i < 2; i++)
        restride_graph_destination(graph, parts[i], NULL);
    restride_plan *plan;
    const restride_plan_options options = RESTRIDE_PLAN_OPTIONS(.measure_loss = measures_loss);
    EXPECT_OK(restride_graph_plan(graph, &options, &plan, &error));

    const restride_input sources[] = {INPUT(bytes), INPUT(values), INPUT(halves)};
    restride_loss loss = RESTRIDE_LOSS;
    expect_as_on_cpu(gpu, plan, &(restride_buffers)RESTRIDE_BUFFERS(3, .sources = sources),
                     (rig_way){.loss = measures_loss ? &loss : NULL});
    EXPECT(error.status == RESTRIDE_OK && (!measures_loss || loss.largest_source == 1));
    restride_plan_destroy(plan);
    restride_steps_destroy(steps);
    restride_graph_destroy(graph);
}

/* With 4 bits, the pieces share bytes, so they are traced. */
static void concats_and_splits(void)
{
    check_graph(RESTRIDE_I8, 0, 30, true);
    check_graph(RESTRIDE_I4, 1, 30, false);
}

static restride_plan *scaling_plan(restride_dtype dtype, int64_t rows,
                                   const restride_scaling *scaling, bool transposes)
{
    restride_graph *graph = restride_graph_create();
    restride_steps *steps = restride_steps_create();
    if (transposes)
        restride_steps_transpose(steps, 2, NULL);
    const restride_node source =
        restride_graph_source(graph, TENSOR(.dtype = dtype, SHAPE(rows, COLUMNS)));
    const restride_node input = restride_graph_steps(graph, source, steps);
    restride_steps_destroy(steps);
    for (int result = 0;
         result <= (scaling->asymmetric ? RESTRIDE_SCALING_MAXIMA : RESTRIDE_SCALING_SCALES);
         result++) {
        steps = restride_steps_create();
        restride_steps_quantize_dynamic(steps, scaling, (restride_scaling_result)result);
        restride_graph_destination(graph, restride_graph_steps(graph, input, steps), NULL);
        restride_steps_destroy(steps);
    }
    restride_plan *plan;
    EXPECT_OK(restride_graph_plan(graph, NULL, &plan, &error));
    restride_graph_destroy(graph);
    return plan;
}

static void computed_scales(void)
{
    const struct {
        restride_dtype dtype;
        int64_t rows;
        restride_scaling scaling;
        bool transposes;
    } cases[] = {
        {RESTRIDE_F32, ROWS, RESTRIDE_SCALING(.dtype = RESTRIDE_U8, .asymmetric = 1), false},
        {RESTRIDE_BF16, ROWS,
         RESTRIDE_SCALING(.dtype = RESTRIDE_F8E4M3FN, .per_axis = 1, .axis = 1), true},
        {RESTRIDE_F16, ROWS,
         RESTRIDE_SCALING(.dtype = RESTRIDE_I4, .block_rank = 2, .block = (int64_t[]){8, 32}),
         false},
        {RESTRIDE_F16, ROWS, RESTRIDE_SCALING(.dtype = RESTRIDE_I8, .per_axis = 1), false},
        {RESTRIDE_F16, ROWS,
         RESTRIDE_SCALING(.dtype = RESTRIDE_I8, .block_rank = 2, .block = (int64_t[]){36, 45}),
         false},
        {RESTRIDE_F32, 0, RESTRIDE_SCALING(.dtype = RESTRIDE_I8), false}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        restride_plan *plan =
            scaling_plan(cases[i].dtype, cases[i].rows, &cases[i].scaling, cases[i].transposes);
        const bool is_wide = cases[i].dtype == RESTRIDE_F32;
        const restride_input source =
            is_wide ? (restride_input)INPUT(values) : (restride_input)INPUT(halves);
        EXPECT_OK(check(plan, source, 0, NULL, 0));
        const float before = values[777];
        values[777] = INFINITY;
        if (i == 0)
            EXPECT_REFUSED(check(plan, source, 0, NULL, 0), RESTRIDE_ERROR_QUANTIZATION, "inf");
        values[777] = before;
        restride_plan_destroy(plan);
    }
}

static void a_run_that_only_queues_shows_a_misfit_in_its_scale(void)
{
    restride_plan *plan = scaling_plan(
        RESTRIDE_F32, 2, &(restride_scaling)RESTRIDE_SCALING(.dtype = RESTRIDE_I8, .per_axis = 1),
        false);
    float rows[2][COLUMNS] = {{127}, {NAN}}, scales[2] = {0};
    int8_t codes[2][COLUMNS] = {{0}};
    const restride_buffers buffers =
        RESTRIDE_BUFFERS(1, 2, .sources = &(restride_input)INPUT(rows),
                         .destinations = (restride_output[]){INPUT(codes), INPUT(scales)});
    EXPECT_OK(run_buffers_on_rig(gpu, plan, &buffers, (rig_way){.only_queues = true}));
    EXPECT(scales[0] == 1 && codes[0][0] == 127 && isnan(scales[1]));
    restride_plan_destroy(plan);
}

static void codecs_are_refused_by_name(void)
{
    restride_steps *steps = restride_steps_create();
    restride_steps_encode(steps, "gguf:Q8_0", (restride_values){0});
    restride_plan *plan = plan_of(TENSOR(.dtype = RESTRIDE_F32, SHAPE(64)), steps, NULL);
    restride_gpu_kernel *kernel;
    EXPECT_REFUSED(restride_gpu_kernel_create(gpu, plan, NULL, &kernel, &error),
                   RESTRIDE_ERROR_ARGUMENT, "cannot run gguf:Q8_0");
    restride_plan_destroy(plan);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    gpu = open_rig(argv[1]);
    make_data();
    scales_lie_on_either_side();
    pad_values_lie_on_either_side();
    scales_that_were_transposed_and_flattened();
    indices_and_tables();
    concats_and_splits();
    computed_scales();
    a_run_that_only_queues_shows_a_misfit_in_its_scale();
    codecs_are_refused_by_name();
    restride_gpu_close(gpu);
    return 0;
}
