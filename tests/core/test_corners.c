/* Corners that random trials seldom reach. */
#include "support.h"

#include <pthread.h>
#include <stddef.h>

static uint8_t pattern_at(int index)
{
    return (uint8_t)(index * 7 % 101);
}

/* A padded run is never divided, so its tile cannot shrink to make room for the parameters. */
TEST(a_padded_run_with_many_arrays_of_parameters)
{
    enum {
        HEIGHT = 4,
        ROW = 84 * 3,
        PADDED_ROW = 85 * 3
    };
    uint8_t source[HEIGHT * ROW], expected[HEIGHT * PADDED_ROW] = {0};
    for (int i = 0; i < HEIGHT * ROW; i++)
        expected[i / ROW * PADDED_ROW + i % ROW] = source[i] = pattern_at(i);
    for (int pairs = 1; pairs <= 7; pairs++) {
        restride_steps *steps = new_steps();
        for (int i = 0; i < pairs; i++) {
            restride_steps_normalize(steps, VECTOR(1, 2, 3), VECTOR(1, 2, 4), -1);
            restride_steps_normalize(steps, VECTOR(-1, -4, -12), VECTOR(1, 0.5F, 0.25F), -1);
        }
        restride_steps_cast(steps, RESTRIDE_U8, RESTRIDE_OVERFLOW_DEFAULT);
        restride_steps_pad(steps, 3, I64(0, 0, 0), I64(0, 1, 0), DEFAULT_VALUE);
        assert_gives(TENSOR("HWC", RESTRIDE_U8, SHAPE(HEIGHT, 84, 3)), steps, NULL, source,
                     expected);
    }
}

/* The converted and the padded copy of such a tile together fill the scratch to within a line. */
TEST(a_tile_that_just_fits)
{
    enum {
        LENGTH = 101,
        PADDED = 141,
        ROWS = 110
    };
    static uint8_t source[LENGTH * ROWS], expected[ROWS * PADDED], result[ROWS * PADDED];
    for (int i = 0; i < LENGTH * ROWS; i++)
        expected[i % ROWS * PADDED + i / ROWS] = source[i] = pattern_at(i);
    restride_steps *steps = new_steps();
    restride_steps_transpose(steps, 2, NULL);
    restride_steps_cast(steps, RESTRIDE_I8, RESTRIDE_OVERFLOW_SATURATE);
    restride_steps_pad(steps, 2, I64(0, 0), I64(0, PADDED - LENGTH), DEFAULT_VALUE);
    for (const char *const *isa = available_isas(); *isa; isa++) {
        restride_plan *plan =
            plan_of(TENSOR("ND", RESTRIDE_U8, SHAPE(LENGTH, ROWS)), steps, NULL,
                    PLAN_OPTIONS(.stores = RESTRIDE_STORES_STREAMING, .isa = *isa));
        assert_ok(restride_plan_run(plan, source, sizeof source, result, sizeof result, &error));
        assert_memory_equal(result, expected, sizeof result);
        restride_plan_destroy(plan);
    }
}

/* Such a tile needs no scratch and is larger than that, though a shortcut's run spans its rows. */
TEST(shortcuts_into_rows_with_gaps)
{
    enum {
        ROWS = 160,
        ROW = 608,
        PITCH = 613
    };
    static uint8_t codes[ROWS * ROW], spaced_codes[ROWS * PITCH];
    static uint16_t values[ROWS * ROW], spaced_values[ROWS * PITCH];

    /* The codes are from 1 to 1.875, and the values twice that. */
    for (int i = 0; i < ROWS * ROW; i++) {
        const int at = i / ROW * PITCH + i % ROW, eighths = pattern_at(i) % 8;
        spaced_codes[at] = codes[i] = (uint8_t)(0x38 + eighths);
        spaced_values[at] = values[i] = (uint16_t)(0x4000 + 16 * eighths);
    }
    restride_steps *steps = new_steps();
    restride_steps_quantize(steps, QUANTIZATION(SINGLE(2)), RESTRIDE_F8E4M3FN);
    assert_gives(TENSOR("ND", RESTRIDE_BF16, SHAPE(ROWS, ROW)), steps, TENSOR("ND(0.stride=613)"),
                 values, spaced_codes);
    restride_steps_dequantize(steps = new_steps(), QUANTIZATION(SINGLE(2)), RESTRIDE_BF16,
                              RESTRIDE_OVERFLOW_DEFAULT);
    assert_gives(TENSOR("ND", RESTRIDE_F8E4M3FN, SHAPE(ROWS, ROW)), steps,
                 TENSOR("ND(0.stride=613)"), codes, spaced_values);
}

#define BY_CHANNEL QUANTIZATION(.scale = VECTOR(1, 2, 4), .zero_point = VECTOR(0, 1, 2), .axis = 1)

TEST(an_empty_batch_keeps_its_scales)
{
    restride_steps *steps = new_steps();
    restride_steps_transpose(steps, 2, NULL);
    restride_plan *plan = plan_of(
        TENSOR("NC", RESTRIDE_I8, SHAPE(0, 3), .quantization = BY_CHANNEL), steps, NULL, NULL);
    const restride_quantization *kept =
        restride_layout_quantization(restride_plan_destination(plan));
    assert_shape(kept->scale.rank, kept->scale.shape, LIST(3, 1));
    assert_memory_equal(kept->scale.data, FLOATS(1, 2, 4), 3 * sizeof(float));
    assert_memory_equal(kept->zero_point.data, FLOATS(0, 1, 2), 3 * sizeof(float));
    assert_ok(try_plan(TENSOR("CN", RESTRIDE_I8, SHAPE(3, 0), .quantization = kept), NULL, NULL));
    restride_plan_destroy(plan);
}

static restride_steps *emptied(void)
{
    restride_steps *steps = new_steps();
    restride_steps_crop(steps, 2, I64(0, 0), I64(0, -1));
    return steps;
}

TEST(padding_an_emptied_tensor)
{
    const restride_tensor *from =
        TENSOR("NC", RESTRIDE_I8, SHAPE(2, 3), .quantization = BY_CHANNEL);
    restride_steps *steps = emptied();
    restride_steps_pad(steps, 2, I64(1, 0), I64(0, 0), restride_int(5));
    restride_steps_dequantize(steps, NULL, RESTRIDE_F32, RESTRIDE_OVERFLOW_DEFAULT);
    assert_gives(from, steps, NULL, BYTES(1, 2, 3, 4, 5, 6), FLOATS(5, 8, 12));

    /* No channel is left for a scale to belong to. */
    restride_steps_reshape(steps = emptied(), 1, I64(0));
    assert_ok(try_plan(from, steps, NULL));
    restride_steps_pad(steps, 1, I64(1), I64(0), restride_int(5));
    assert_refused(try_plan(from, steps, NULL), RESTRIDE_ERROR_QUANTIZATION, "pad", "empty");
}

static void *convert_while_cancelled(void *finished)
{
    static uint8_t source[4 << 20], result[sizeof source];
    restride_plan *plan = NULL;
    restride_plan_create(TENSOR("HW", RESTRIDE_U8, SHAPE(2048, 2048)), NULL, TENSOR("WH"), NULL,
                         &plan, NULL);
    pthread_cancel(pthread_self());
    restride_status status = restride_plan_run_with(plan, source, sizeof source, result,
                                                    sizeof result, RUN_OPTIONS(.threads = 4), NULL);
    restride_stop_threads();
    restride_plan_destroy(plan);
    *(bool *)finished = status == RESTRIDE_OK;
    return NULL;
}

/*
 * A caller that ended while it waited would leave the pool taken, and its helpers on a dead stack.
 */
TEST(the_pool_is_no_cancellation_point)
{
    pthread_t thread;
    bool finished = false;
    assert_int_equal(pthread_create(&thread, NULL, convert_while_cancelled, &finished), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_true(finished);
}

TEST(a_destination_may_state_the_batch_axis_that_it_gains)
{
    const restride_tensor *frame = TENSOR("HWC", RESTRIDE_U8, SHAPE(4, 5, 3));
    assert_ok(try_plan(frame, NULL, TENSOR("NC1HWC0", SHAPE(1, 3, 4, 5), .shape_axes = "NCHW")));
    assert_refused(
        try_plan(frame, NULL, TENSOR("NC1HWC0", SHAPE(2, 3, 4, 5), .shape_axes = "NCHW")),
        RESTRIDE_ERROR_SHAPE, "axis N");
}

/*
 * Rows that overlap make a tile of many cut runs, which then need scratch though whole ones do not.
 */
TEST(casting_rows_that_overlap)
{
    enum {
        ROWS = 256,
        COLUMNS = 64 * 3 + 60
    };
    static uint8_t source[ROWS + 2 * COLUMNS];
    static uint16_t result[ROWS][COLUMNS];
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (uint8_t)(i * 37 % 128);
    assert_ok(convert(TENSOR("ND", RESTRIDE_U16, SHAPE(ROWS, COLUMNS), .strides = I64(1, 2),
                             .flags = RESTRIDE_BYTE_SWAPPED),
                      NULL, NULL, source, sizeof source, result, sizeof result));
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++) {
            const uint8_t *found = (const uint8_t *)&result[row][column];
            assert_int_equal(found[0], source[row + 2 * column + 1]);
            assert_int_equal(found[1], source[row + 2 * column]);
        }
    }
}

#define assert_ends_with(type, field)                                                              \
    assert_int_equal(sizeof(type), offsetof(type, field) + sizeof((type){0}.field))

/* A field that was added in trailing padding would leave struct_size as it is. */
TEST(structs_that_may_grow_end_without_padding)
{
    assert_ends_with(restride_tensor, fill);
    assert_ends_with(restride_loss, largest_source);
    assert_ends_with(restride_axis_info, stride);
    assert_ends_with(restride_stream, operands); /* NOLINT(bugprone-sizeof-expression) */
    assert_ends_with(restride_buffers, workspace);
    assert_ends_with(restride_run_options, cancel_context);
}

RUN_TESTS(CASE(a_padded_run_with_many_arrays_of_parameters), CASE(a_tile_that_just_fits),
          CASE(shortcuts_into_rows_with_gaps), CASE(an_empty_batch_keeps_its_scales),
          CASE(padding_an_emptied_tensor), CASE(the_pool_is_no_cancellation_point),
          CASE(a_destination_may_state_the_batch_axis_that_it_gains),
          CASE(casting_rows_that_overlap), CASE(structs_that_may_grow_end_without_padding))
