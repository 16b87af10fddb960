/*
 * The plans of some typical conversions on four machines, held to the text in snapshots/. A change
 * that is meant to move or rename code leaves them as they are. After one that is meant to change
 * plans, run `test_snapshots --refresh` and read the difference.
 */
#include "plain_kernels.h"
#include "support.h"

#include "api/plan.h"

enum {
    LONGEST_TEXT = 1 << 18
};

typedef struct snapshot {
    const char *from, *to;
    restride_dtype from_type, to_type;
    int rank;
    const int64_t *shape;
    void (*add_steps)(restride_steps *steps);
} snapshot;

static float numbers[4096 * 128];

static void reverse_axes(restride_steps *steps)
{
    restride_steps_transpose(steps, 0, NULL);
}

static void swap_middle_axes(restride_steps *steps)
{
    restride_steps_transpose(steps, 4, INTS(0, 2, 1, 3));
}

static void rotate(restride_steps *steps)
{
    restride_steps_transpose(steps, 3, INTS(1, 0, 2));
    restride_steps_slice(steps, 1, NULL, I64(INT64_MAX), I64(INT64_MIN), I64(-1));
}

static void reverse_channels(restride_steps *steps)
{
    restride_steps_slice(steps, 1, INTS(-1), I64(INT64_MAX), I64(INT64_MIN), I64(-1));
}

static void crop(restride_steps *steps)
{
    restride_steps_crop(steps, 4, I64(0, 8, 8, 8), I64(-1, 112, 112, 32));
}

static void pad(restride_steps *steps)
{
    restride_steps_pad(steps, 4, I64(0, 0, 1, 1), I64(0, 0, 1, 1), restride_int(0));
}

static void flatten(restride_steps *steps)
{
    restride_steps_reshape(steps, LIST(64, -1));
}

static void space_to_depth(restride_steps *steps)
{
    restride_steps_space_to_depth(steps, 2, RESTRIDE_DCR);
}

static void depth_to_space(restride_steps *steps)
{
    restride_steps_depth_to_space(steps, 4, RESTRIDE_CRD);
}

static void normalize(restride_steps *steps)
{
    restride_steps_normalize(steps, VECTOR(124, 116, 104), VECTOR(0.25F, 0.5F, 1),
                             RESTRIDE_AXIS_CHANNEL);
}

static void quantize_channels(restride_steps *steps)
{
    restride_steps_quantize(
        steps, QUANTIZATION(RESTRIDE_VALUES(numbers, RESTRIDE_F32, 256), .axis = 1), RESTRIDE_I8);
}

static void dequantize_blocks(restride_steps *steps, int64_t rows, int64_t columns,
                              restride_dtype dtype)
{
    const restride_values scales = {numbers, RESTRIDE_F32, 2, I64(4096 / rows, 4096 / columns)};
    restride_steps_dequantize(
        steps,
        &(restride_quantization)RESTRIDE_QUANTIZATION(.scale = scales, .block_rank = 2,
                                                      .block = I64(rows, columns)),
        dtype, RESTRIDE_OVERFLOW_DEFAULT);
}

static void dequantize_squares(restride_steps *steps)
{
    dequantize_blocks(steps, 128, 128, RESTRIDE_BF16);
}

static void dequantize_groups(restride_steps *steps)
{
    dequantize_blocks(steps, 1, 32, RESTRIDE_F16);
}

static void cast_or_refuse(restride_steps *steps)
{
    restride_steps_cast(steps, RESTRIDE_F16, RESTRIDE_OVERFLOW_ERROR);
}

#define TYPES(from, to) RESTRIDE_##from, RESTRIDE_##to

static const snapshot snapshots[] = {
    {"NCHW", "NC1HWC0", TYPES(F16, F16), LIST(32, 256, 56, 56)},
    {"NCHW", "NC1HWC0", TYPES(F32, F16), LIST(32, 256, 56, 56)},
    {"NC1HWC0", "NCHW", TYPES(F16, F16), LIST(32, 256, 56, 56)},
    {"NCHW", "NC1HWC0", TYPES(F16, F16), LIST(32, 3, 224, 224)},
    {"NCHW", "NC1HWC0", TYPES(I8, I8), LIST(32, 250, 57, 57)},
    {"NCHW", "NC1HWC0", TYPES(F16, F16), LIST(1, 20, 28, 28)},
    {"NCHW", "FRACTAL_Z", TYPES(F16, F16), LIST(512, 512, 3, 3)},
    {"FRACTAL_Z", "NCHW", TYPES(F16, F16), LIST(512, 512, 3, 3)},
    {"NCHW", "FRACTAL_Z(groups=4)", TYPES(F16, F16), LIST(64, 8, 3, 3)},
    {"NCHW", "C1HWNCoC0", TYPES(F16, F16), LIST(1, 1024, 3, 3)},
    {"ND", "FRACTAL_NZ", TYPES(F16, F16), LIST(4096, 11008)},
    {"ND", "FRACTAL_NZ", TYPES(F32, BF16), LIST(4096, 4096)},
    {"FRACTAL_NZ", "ND", TYPES(F16, F16), LIST(4095, 4097)},
    {"ND", "cublaslt:COL4_4R2_8C", TYPES(I8, I8), LIST(1024, 4096)},
    {"NHWC", "hexagon:CROUTON8", TYPES(U8, U8), LIST(1, 100, 100, 40)},
    {"NCHW", "NHWC", TYPES(F32, F32), LIST(32, 64, 112, 112)},
    {"NHWC", "NCHW", TYPES(F32, F32), LIST(1, 56, 56, 64)},
    {"NHWC", "NCHW", TYPES(F32, F32), LIST(1, 8, 8, 3)},
    {"NHWC", "NCHW", TYPES(U8, U8), LIST(1, 1080, 1920, 3)},
    {"NHWC", "NCHW", TYPES(U8, F32), LIST(1, 1080, 1920, 3), normalize},
    {"NHWC", "NC1HWC0", TYPES(U8, F16), LIST(8, 640, 640, 3), normalize},
    {"HWC", "HWC", TYPES(U8, U8), LIST(1080, 1920, 3), reverse_channels},
    {"ND", "ND", TYPES(U8, U8), LIST(1080, 1920, 3), rotate},
    {"ND", "ND", TYPES(F32, F32), LIST(4096, 4096), reverse_axes},
    {"ND", "ND", TYPES(F32, F32), LIST(512, 1024), reverse_axes},
    {"ND", "ND", TYPES(U8, U8), LIST(8191, 8193), reverse_axes},
    {"ND", "ND", TYPES(F64, F64), LIST(2048, 2048), reverse_axes},
    {"ND", "ND", TYPES(I4, I4), LIST(1001, 777), reverse_axes},
    {"ND", "ND", TYPES(F32, F32), LIST(32, 15, 32, 15, 15, 8), reverse_axes},
    {"ND", "ND", TYPES(F16, F16), LIST(8, 2048, 32, 128), swap_middle_axes},
    {"NHWC", "NHWC", TYPES(F32, F32), LIST(8, 640, 640, 3), space_to_depth},
    {"NCHW", "NCHW", TYPES(F32, F32), LIST(1, 48, 540, 960), depth_to_space},
    {"ND", "ND", TYPES(F16, F16), LIST(16, 128, 128, 64), crop},
    {"NCHW", "NCHW", TYPES(F32, F32), LIST(8, 64, 112, 112), pad},
    {"NC1HWC0", "FRACTAL_NZ", TYPES(F16, F16), LIST(64, 32, 7, 7), flatten},
    {"ND", "ND", TYPES(F32, F16), LIST(33554432)},
    {"ND", "ND", TYPES(F32, F16), LIST(1000, 1000), cast_or_refuse},
    {"ND", "ND", TYPES(BF16, F8E4M3FN), LIST(4096, 4096)},
    {"NCHW", "NC1HWC0", TYPES(F32, I8), LIST(20, 256, 56, 56), quantize_channels},
    {"ND", "ND", TYPES(F8E4M3FN, BF16), LIST(4096, 4096), dequantize_squares},
    {"ND", "ND", TYPES(I4, F16), LIST(4096, 4096), dequantize_groups},
};

/*
 * Planning runs no kernel, so a machine need not be like this one, but its kernels must be built.
 */
static const struct {
    const char *name;
    rsd_processor processor;
    const rsd_kernels *kernels;
} machines[] = {
    {"generic-portable", {RSD_FAMILY_GENERIC, 512 << 10, 8 << 20, 64, 4096, 1}, &rsd_plain_kernels},
#ifdef __x86_64__
    {"skylake-avx512",
     {RSD_FAMILY_SKYLAKE_SERVER, 1 << 20, 33 << 20, 64, 4096, 1},
     &rsd_avx512_kernels},
    {"zen3-avx2", {RSD_FAMILY_EARLY_ZEN, 512 << 10, 32 << 20, 64, 4096, 1}, &rsd_avx2_kernels},
    {"zen5-avx512", {RSD_FAMILY_ZEN, 1 << 20, 32 << 20, 64, 4096, 1}, &rsd_avx512_kernels},
#endif
};

static bool refreshes;

static void describe_all(const rsd_machine *machine, char *text)
{
    size_t length = 0;
    for (int i = 0; i < REF_COUNT(snapshots); i++) {
        const snapshot *s = &snapshots[i];
        restride_steps *steps = new_steps();
        if (s->add_steps)
            s->add_steps(steps);
        restride_plan *plan;
        assert_ok(rsd_plan_for(machine, TENSOR(s->from, s->from_type, s->rank, s->shape), steps,
                               TENSOR(s->to, s->to_type), NULL, &plan, &error));
        length += (size_t)snprintf(text + length, LONGEST_TEXT - length, "\n# %d\n", i + 1);
        length += restride_plan_describe(plan, text + length, LONGEST_TEXT - length);
        assert_true(length + 100 < LONGEST_TEXT);
        restride_plan_destroy(plan);
    }
}

static void compare_lines(const char *path, const char *stored, const char *present)
{
    for (int line = 1; *stored || *present; line++) {
        const size_t length = strcspn(stored, "\n"), own = strcspn(present, "\n");
        if (length != own || memcmp(stored, present, length) != 0)
            fail_msg("%s:%d has\n%.*s\nbut the plan now says\n%.*s\n", path, line, (int)length,
                     stored, (int)own, present);
        stored += length + (stored[length] != '\0');
        present += own + (present[own] != '\0');
    }
}

TEST(plans_are_as_they_were_recorded)
{
    static char present[LONGEST_TEXT], stored[LONGEST_TEXT];
    for (int i = 0; i < REF_COUNT(numbers); i++)
        numbers[i] = (float)(1 + i % 7);
    for (int i = 0; i < REF_COUNT(machines); i++) {
        const rsd_machine machine = rsd_machine_of(machines[i].processor, machines[i].kernels);
        char path[1024];
        snprintf(path, sizeof path, "%s/%s.txt", TEST_SNAPSHOTS, machines[i].name);
        describe_all(&machine, present);
        FILE *file = fopen(path, refreshes ? "w+" : "r");
        assert_non_null(file);
        if (refreshes) {
            fputs(present, file);
            rewind(file);
        }
        stored[fread(stored, 1, LONGEST_TEXT - 1, file)] = '\0';
        fclose(file);
        compare_lines(path, stored, present);
    }
    printf("Machines compared: %d of 4\n", REF_COUNT(machines));
}

int main(int argc, char **argv)
{
    refreshes = argc == 2 && strcmp(argv[1], "--refresh") == 0;
    const struct CMUnitTest tests[] = {CASE(plans_are_as_they_were_recorded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
