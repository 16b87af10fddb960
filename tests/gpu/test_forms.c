/* test_gpu_forms DEVICE: what random cases seldom reach. */
#include "gpu/write/formulas.h"
#include "rig.h"

#include <reference/reference.h>
#include <sys/mman.h>

static restride_gpu *gpu;
static const int aligned[2];

static restride_plan *plan_of(restride_tensor from, restride_steps *steps, restride_tensor to)
{
    restride_plan *plan;
    from.struct_size = to.struct_size = sizeof from;
    EXPECT_OK(restride_plan_create(&from, steps, &to, NULL, &plan, &error));
    restride_steps_destroy(steps);
    return plan;
}

static bool is_written_with(const restride_plan *plan, const char *words)
{
    static char text[1 << 16];
    EXPECT_OK(restride_gpu_emit(plan, RESTRIDE_GPU_OPENCL, NULL, text, sizeof text, NULL, &error));
    return strstr(text, words) != NULL;
}

/* Whole, and unless `memory` is 0 as a stream of so many bytes. It takes the plan. */
static void expect_cpus_bytes(restride_plan *plan, size_t memory)
{
    size_t in = (size_t)restride_layout_bytes(restride_plan_source(plan));
    size_t out = (size_t)restride_layout_bytes(restride_plan_destination(plan));
    char *source = zeros(in), *expected = zeros(out), *actual = zeros(out);
    ref_random_bytes(&(ref_random){in}, source, in);
    EXPECT_OK(restride_plan_run(plan, source, in, expected, out, &error));
    EXPECT_OK(run_on_rig(gpu, plan, source, in, memset(actual, 0x5A, out), out, aligned, NULL));
    EXPECT(memcmp(actual, expected, out) == 0);
    if (memory > 0) {
        EXPECT_OK(stream_on_rig(gpu, plan, source, memset(actual, 0x5A, out), memory, NULL));
        EXPECT(memcmp(actual, expected, out) == 0);
    }
    free(source);
    free(expected);
    free(actual);
    restride_plan_destroy(plan);
}

/* Each takes an element kernel that serves few pairs of types. None of them makes a NaN. */
static void rare_casts(void)
{
    static const struct {
        restride_dtype from, to;
        bool saturates;
    } casts[] = {{RESTRIDE_U32, RESTRIDE_F32, false},  {RESTRIDE_I32, RESTRIDE_BF16, false},
                 {RESTRIDE_U32, RESTRIDE_BF16, false}, {RESTRIDE_I64, RESTRIDE_BF16, false},
                 {RESTRIDE_U64, RESTRIDE_F64, false},  {RESTRIDE_F8E5M2, RESTRIDE_BOOL, false},
                 {RESTRIDE_F16, RESTRIDE_BOOL, false}, {RESTRIDE_F32, RESTRIDE_BOOL, false},
                 {RESTRIDE_F64, RESTRIDE_BOOL, false}, {RESTRIDE_F32, RESTRIDE_U32, false},
                 {RESTRIDE_F64, RESTRIDE_I16, false},  {RESTRIDE_F64, RESTRIDE_U32, false},
                 {RESTRIDE_F64, RESTRIDE_I64, false},  {RESTRIDE_I4, RESTRIDE_I8, false},
                 {RESTRIDE_I8, RESTRIDE_I16, false},   {RESTRIDE_BOOL, RESTRIDE_I32, false},
                 {RESTRIDE_BOOL, RESTRIDE_F64, false}, {RESTRIDE_I8, RESTRIDE_U64, false},
                 {RESTRIDE_I16, RESTRIDE_I64, false},  {RESTRIDE_I16, RESTRIDE_F64, false},
                 {RESTRIDE_I32, RESTRIDE_U16, true},   {RESTRIDE_U32, RESTRIDE_I8, true},
                 {RESTRIDE_I64, RESTRIDE_U16, false},  {RESTRIDE_U64, RESTRIDE_I4, false},
                 {RESTRIDE_I16, RESTRIDE_U8, false}};
    for (int i = 0; i < COUNT_OF(casts); i++) {
        restride_steps *steps = restride_steps_create();
        restride_steps_cast(steps, casts[i].to,
                            casts[i].saturates ? RESTRIDE_OVERFLOW_SATURATE
                                               : RESTRIDE_OVERFLOW_DEFAULT);
        const restride_tensor from = {.dtype = casts[i].from, 1, (int64_t[]){20000}};
        expect_cpus_bytes(plan_of(from, steps, (restride_tensor){0}), 0);
    }
}

/* With a byte each they are like any other type, but no kernel reads or writes a stream of bits. */
static void narrow_codes(void)
{
    static const restride_dtype pairs[][2] = {
        {RESTRIDE_I3, RESTRIDE_F16}, {RESTRIDE_F16, RESTRIDE_I5}, {RESTRIDE_U7, RESTRIDE_I2}};
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        restride_tensor from = {.layout = "HW", pairs[i][0], 2, (int64_t[]){37, 50}};
        restride_tensor to = {.layout = "WH", pairs[i][1]};
        restride_plan *packed = plan_of(from, NULL, to);
        EXPECT_REFUSED(restride_gpu_emit(packed, RESTRIDE_GPU_OPENCL, NULL, NULL, 0, NULL, &error),
                       RESTRIDE_ERROR_ARGUMENT, "packing cannot be written");
        restride_plan_destroy(packed);
        from.flags = to.flags = RESTRIDE_ONE_PER_BYTE;
        expect_cpus_bytes(plan_of(from, NULL, to), 0);
    }
}

static void walks(void)
{
    static const struct {
        const char *from, *to;
        restride_dtype from_dtype, to_dtype;
        int64_t shape[3];
        const char *mark; /* of the walk, in the kernel's text */
    } cases[] = {
        /* Narrow elements move in words: long runs in larger tiles, and rows of any rank. */
        {"CHW", "CWH", RESTRIDE_U8, RESTRIDE_U8, {1, 2899, 2901}, "tiles of 128 x 64"},
        {"CHW", "CWH", RESTRIDE_I8, RESTRIDE_F16, {2, 129, 130}, "ends[turn]"},
        {"CHW", "CHW(h.stride=303)", RESTRIDE_U8, RESTRIDE_U8, {1, 39, 101}, "ends[turn]"},
        {"HWC", "HCW", RESTRIDE_U8, RESTRIDE_U8, {3, 1501, 3}, "(along + lane) / 3"},
        /* 24 threads of a warp take whole sectors of both sides. */
        {"CHW", "HCW", RESTRIDE_I32, RESTRIDE_I32, {2, 302, 6}, "step >= 24"},
        /* Shared memory has the destination's order. */
        {"HWC", "WCH", RESTRIDE_I16, RESTRIDE_I16, {9, 35, 16}, "held.whole = TILE"},
        /* An odd end does not cost the rest its vectors. */
        {"CHW", "CHW", RESTRIDE_I16, RESTRIDE_F32, {3, 41, 41}, "DESTINATION(uint4"},
        /* Large results with ragged rows are traced, in words or in wider elements. */
        {"CHW", "HCW", RESTRIDE_I16, RESTRIDE_I16, {3, 3001, 101}, "write_words"},
        {"CHW", "HCW", RESTRIDE_I16, RESTRIDE_U8, {3, 3001, 101}, "write_words"},
        {"CHW", "HCW", RESTRIDE_I32, RESTRIDE_I64, {3, 301, 1001}, "write_words"},
        /* So are nibbles whose bytes two rows share. */
        {"CHW", "CWH", RESTRIDE_I8, RESTRIDE_I4, {1, 65, 67}, "write_words"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        restride_plan *plan = plan_of(
            (restride_tensor){.layout = cases[i].from, cases[i].from_dtype, 3, cases[i].shape},
            NULL, (restride_tensor){.layout = cases[i].to, cases[i].to_dtype});
        printf("%s to %s, with \"%s\"\n", cases[i].from, cases[i].to, cases[i].mark);
        EXPECT(is_written_with(plan, cases[i].mark));
        expect_cpus_bytes(plan, 0);
    }
}

/* RGB from RGBA and from BGRA takes vectors of whole pixels, unless the last one ends early. */
static void three_channels_of_four(void)
{
    for (int64_t step = -1; step <= 1; step += 2) {
        restride_steps *steps = restride_steps_create();
        restride_steps_slice(steps, 1, (int[]){2}, (int64_t[]){1 - step},
                             (int64_t[]){step > 0 ? 3 : INT64_MIN}, &step);
        restride_plan *plan =
            plan_of((restride_tensor){.layout = "HWC", RESTRIDE_U8, 3, (int64_t[]){37, 64, 4}},
                    steps, (restride_tensor){.layout = "CHW", RESTRIDE_F16});
        EXPECT(!is_written_with(plan, "SOURCE(u8"));
        expect_cpus_bytes(plan, 0);
    }
    restride_plan *plan = plan_of((restride_tensor){.layout = "HWC",
                                                    RESTRIDE_U8,
                                                    3,
                                                    (int64_t[]){37, 64, 3},
                                                    .strides = (int64_t[]){256, 4, 1}},
                                  NULL, (restride_tensor){.layout = "CHW", RESTRIDE_F16});
    EXPECT(is_written_with(plan, "SOURCE(u8"));
    expect_cpus_bytes(plan, 0);
}

static void many_boxes(void)
{
    restride_steps *steps = restride_steps_create();
    restride_steps_reshape(steps, 2, (int64_t[]){37, 53});
    restride_plan *plan = plan_of(
        (restride_tensor){.layout = "FRACTAL_NZ", RESTRIDE_I16, 2, (int64_t[]){53, 37}}, steps,
        (restride_tensor){.layout = "FRACTAL_NZ", RESTRIDE_F32, .fill = restride_int(7)});
    EXPECT(is_written_with(plan, "value_of"));
    expect_cpus_bytes(plan, 1 << 20);
}

static void shared_bytes(void)
{
    restride_steps *steps = restride_steps_create();
    restride_steps_transpose(steps, 2, (int[]){1, 0});
    restride_plan *plan = plan_of((restride_tensor){.dtype = RESTRIDE_I4, 2, (int64_t[]){33, 35}},
                                  steps, (restride_tensor){0});
    EXPECT(is_written_with(plan, "is_pair"));
    expect_cpus_bytes(plan, 1000);
}

/* The pages between the rows are never touched, so only a device on the host can do this. */
static void addresses_beyond_32_bits(const char *device)
{
    const int64_t pitch = INT64_C(3) << 30;
    restride_plan *plan = plan_of(
        (restride_tensor){
            .layout = "HW", RESTRIDE_U8, 2, (int64_t[]){3, 2}, .strides = (int64_t[]){pitch, 1}},
        NULL, (restride_tensor){.layout = "WH"});
    EXPECT(is_written_with(plan, "typedef u64 index_t;"));
    size_t size = (size_t)(2 * pitch + 2);
    char *source = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    EXPECT(source != MAP_FAILED);
    for (int i = 0; i < 6; i++)
        source[i % 3 * pitch + i / 3] = (char)('a' + i);
    if (strcmp(device, "mock") == 0) {
        _Alignas(16) char result[7] = "";
        restride_gpu_kernel *kernel;
        EXPECT_OK(restride_gpu_kernel_create(gpu, plan, NULL, &kernel, &error));
        EXPECT_OK(restride_gpu_kernel_run(kernel, source, size, result, 6, NULL, &error));
        restride_gpu_kernel_destroy(kernel);
        EXPECT(strcmp(result, "abcdef") == 0);
    }
    munmap(source, size);
    restride_plan_destroy(plan);
}

/* NVIDIA's compiler would warn about them. */
static void unused_scales_are_left_out(void)
{
    for (int64_t rows = 0; rows < 2; rows++) {
        restride_quantization by_column =
            RESTRIDE_QUANTIZATION(.scale = RESTRIDE_VALUES(((float[]){2, 3}), RESTRIDE_F32, 2),
                                  .axis = 1);
        restride_steps *steps = restride_steps_create();
        restride_steps_quantize(steps, &by_column, RESTRIDE_I8);
        restride_plan *plan =
            plan_of((restride_tensor){.dtype = RESTRIDE_F32, 2, (int64_t[]){rows, 2}}, steps,
                    (restride_tensor){0});
        EXPECT(is_written_with(plan, "parameters[] = {") == (rows > 0));
        restride_plan_destroy(plan);
    }
}

static void every_element_kernel_has_a_formula(void)
{
#define HAS_FORMULA(name, in, out) EXPECT(rsg_formula_of(RSD_KERNEL_##name)->expression);
    RSD_ALL_ELEMENT_KERNELS(HAS_FORMULA)
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    gpu = open_rig(argv[1]);
    every_element_kernel_has_a_formula();
    unused_scales_are_left_out();
    walks();
    three_channels_of_four();
    many_boxes();
    shared_bytes();
    narrow_codes();
    rare_casts();
    if (sizeof(size_t) == sizeof(int64_t))
        addresses_beyond_32_bits(argv[1]);
    restride_gpu_close(gpu);
    return 0;
}
