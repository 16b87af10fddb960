/*
 * test_gpu_cvt cuda|mock: casts by PTX's cvt and casts in integers give the CPU's bits, on every
 * 8-bit and 16-bit input and around each rounding boundary of f32. A NaN keeps its sign. The mock
 * has no cvt, so there a model of the manual's words stands in, and the code around it is tested.
 */
#include "gpu/launch/device.h"
#include "rig.h"

#include <instructions.h>
#include <math.h>
#include <values.h>

static const restride_dtype types[] = {RESTRIDE_F32, RESTRIDE_F16, RESTRIDE_BF16, RESTRIDE_F8E4M3FN,
                                       RESTRIDE_F8E5M2};

static size_t width_of(restride_dtype type)
{
    return (size_t)restride_dtype_bits(type) / 8;
}

static uint32_t sign_of(restride_dtype type)
{
    return 1U << (restride_dtype_bits(type) - 1);
}

static uint32_t bits_of(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* The values of a narrow type's finite codes, rising from 0, and the next that it would have. */
typedef struct ladder {
    uint32_t count;
    double values[1 << 15];
} ladder;

static const ladder *ladder_of(restride_dtype type)
{
    static ladder ladders[COUNT_OF(types)];
    ladder *made = ladders;
    while (types[made - ladders] != type)
        made++;
    if (made->count > 0)
        return made;
    for (; isfinite(value_of(type, made->count)); made->count++)
        made->values[made->count] = (double)value_of(type, made->count);
    made->values[made->count] = 2 * made->values[made->count - 1] - made->values[made->count - 2];
    return made;
}

static uint32_t nearest_code(restride_dtype type, double x, bool saturates)
{
    if (isnan(x))
        return sign_of(type) - 1;
    const ladder *steps = ladder_of(type);
    uint32_t code = 0, last = steps->count - saturates;
    for (uint32_t stride = sign_of(type) / 2; stride > 0; stride /= 2)
        code += code + stride <= last && steps->values[code + stride] <= fabs(x) ? stride : 0;
    if (code < last) {
        double middle = (steps->values[code] + steps->values[code + 1]) / 2;
        code += fabs(x) > middle || (fabs(x) == middle && code % 2 == 1);
    }
    return signbit(x) ? code | sign_of(type) : code;
}

static int64_t modelled;

static uint32_t half_of_e4m3(uint32_t code)
{
    return nearest_code(RESTRIDE_F16, (double)value_of(RESTRIDE_F8E4M3FN, code), false);
}

/* Like the hardware, it drops a NaN's sign. `statement` is an asm's, and `in` its input's bits. */
static uint32_t model_of(const char *statement, uint32_t in)
{
    float x;
    memcpy(&x, &in, sizeof x);
    modelled++;
    if (strstr(statement, "\"mov.b32 %0, {%1, %1};"))
        return in * 0x10001;
    if (strstr(statement, "FROM_TOP_HALF(\"cvt.f32.f16\")")) {
        x = (float)value_of(RESTRIDE_F16, in >> 16);
        return isnan(x) ? 0x7FFFFFFF : bits_of(x);
    }
    if (strstr(statement, "FROM_TOP_HALF(\"cvt.rn.f16x2.e4m3x2\")"))
        return half_of_e4m3(in >> 24) << 16 | half_of_e4m3(in >> 16 & 0xFF);
    if (strstr(statement, "cvt.rn.f16x2.f32 %0, %1, %1;"))
        return nearest_code(RESTRIDE_F16, x, false) * 0x10001;
    if (strstr(statement, "cvt.rn.bf16x2.f32 %0, %1, 0f00000000;"))
        return nearest_code(RESTRIDE_BF16, x, false) << 16;
    if (strstr(statement, "TO_BOTH_HALVES(\"cvt.rn.satfinite.e4m3x2.f32\")"))
        return nearest_code(RESTRIDE_F8E4M3FN, x, true) * 0x1010101;
    EXPECT(strstr(statement, "TO_BOTH_HALVES(\"cvt.rn.satfinite.e5m2x2.f32\")"));
    return nearest_code(RESTRIDE_F8E5M2, x, true) * 0x1010101;
}

/* A device of its own for each form, whose kernels are compiled after a prefix. */
static struct form {
    const char *name;
    restride_gpu *gpu;
    char prefix[512];
} forms[2] = {{.name = "in integers", .prefix = WITHOUT_CVT}, {.name = "by cvt"}};

static restride_status compile_with_prefix(restride_gpu *gpu, const rsg_program *program,
                                           rsg_module *module, restride_error *own)
{
    const char *prefix = forms[gpu == forms[1].gpu].prefix;
    const size_t size = strlen(prefix) + strlen(program->text) + 1;
    char *text = zeros(size);
    snprintf(text, size, "%s%s", prefix, program->text);
    rsg_program prefixed = *program;
    prefixed.text = text;
    restride_status status = rsg_cuda_driver.compile(gpu, &prefixed, module, own);
    free(text);
    return status;
}

static void open_forms(const char *device)
{
    static rsg_driver driver;
    driver = rsg_cuda_driver;
    driver.compile = compile_with_prefix;
    for (int i = 0; i < COUNT_OF(forms); i++) {
        forms[i].gpu = open_rig(device);
        forms[i].gpu->driver = &driver;
    }
    /* Each asm statement calls its operands `out` and `in`. */
    if (strcmp(device, "mock") == 0)
        snprintf(forms[1].prefix, sizeof forms[1].prefix,
                 "#define __CUDA_ARCH__ 900\n"
                 "#define MODEL ((u32 (*)(const char *, u32))%#llx)\n"
                 "#define asm(...) out = MODEL(#__VA_ARGS__, in)\n",
                 (unsigned long long)(uintptr_t)model_of);
}

typedef struct inputs {
    int64_t count;
    unsigned char bytes[4 << 19];
} inputs;

static void add_input(inputs *all, restride_dtype type, uint32_t bits)
{
    EXPECT((size_t)(all->count + 1) * width_of(type) <= sizeof all->bytes);
    memcpy(all->bytes + (size_t)all->count++ * width_of(type), &bits, width_of(type));
}

static void add_neighbourhood(inputs *all, uint32_t bits)
{
    for (uint32_t near = 0; near < 6; near++)
        add_input(all, RESTRIDE_F32, (bits - 1 + near / 2) ^ near << 31);
}

/* For f32: each of the result's values, each point halfway between two, and their neighbours. */
static void list_inputs(restride_dtype from, restride_dtype to, inputs *all)
{
    all->count = 0;
    if (from != RESTRIDE_F32) {
        for (uint32_t code = 0; code < 2 * sign_of(from); code++)
            add_input(all, from, code);
        return;
    }
    const ladder *steps = ladder_of(to);
    for (uint32_t code = 0; code < steps->count; code++) {
        add_neighbourhood(all, bits_of((float)steps->values[code]));
        add_neighbourhood(all,
                          bits_of((float)((steps->values[code] + steps->values[code + 1]) / 2)));
    }
    add_neighbourhood(all, bits_of(INFINITY));
    add_neighbourhood(all, bits_of(NAN));
}

static bool agree(restride_dtype type, uint64_t a, uint64_t b)
{
    return a == b ||
           (isnan(value_of(type, a)) && isnan(value_of(type, b)) && ((a ^ b) & sign_of(type)) == 0);
}

static int count_failing_forms(restride_dtype from, restride_dtype to, restride_overflow overflow)
{
    static inputs all;
    list_inputs(from, to, &all);
    restride_tensor source = RESTRIDE_TENSOR(.dtype = from, .rank = 1, .shape = &all.count);
    restride_steps *steps = restride_steps_create();
    restride_steps_cast(steps, to, overflow);
    restride_plan *plan;
    restride_tensor result = RESTRIDE_TENSOR(.dtype = to);
    EXPECT_OK(restride_plan_create(&source, steps, &result, NULL, &plan, &error));
    const size_t in = (size_t)all.count * width_of(from), out = (size_t)all.count * width_of(to);
    unsigned char *expected = zeros(out), *actual = zeros(out);
    EXPECT_OK(restride_plan_run(plan, all.bytes, in, expected, out, &error));

    int failures = 0;
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        EXPECT_OK(run_on_rig(form->gpu, plan, all.bytes, in, memset(actual, 0x5A, out), out,
                             (int[]){0, 0}, NULL));
        for (int64_t i = 0; i < all.count; i++) {
            unsigned long long wanted = load_bits(to, expected, i * (int64_t)width_of(to));
            unsigned long long found = load_bits(to, actual, i * (int64_t)width_of(to));
            if (agree(to, wanted, found))
                continue;
            printf("%s %#llx to %s%s, %s, gives %#llx and not %#llx\n", restride_dtype_name(from),
                   (unsigned long long)load_bits(from, all.bytes, i * (int64_t)width_of(from)),
                   restride_dtype_name(to),
                   overflow == RESTRIDE_OVERFLOW_SATURATE ? ", saturating" : "", form->name, found,
                   wanted);
            failures++;
            break;
        }
    }
    free(expected);
    free(actual);
    restride_plan_destroy(plan);
    restride_steps_destroy(steps);
    return failures;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    open_forms(argv[1]);
    int failures = 0;
    for (int pair = 0; pair < COUNT_OF(types) * COUNT_OF(types); pair++) {
        restride_dtype from = types[pair / COUNT_OF(types)], to = types[pair % COUNT_OF(types)];
        if (from == to)
            continue;
        failures += count_failing_forms(from, to, RESTRIDE_OVERFLOW_DEFAULT);
        failures += count_failing_forms(from, to, RESTRIDE_OVERFLOW_SATURATE);
    }
    EXPECT((modelled > 0) == (strcmp(argv[1], "mock") == 0));
    for (int i = 0; i < COUNT_OF(forms); i++)
        restride_gpu_close(forms[i].gpu);
    printf("%d failures\n", failures);
    return failures > 0;
}
