/* On sm_90 the casts between f32, f16, bf16 and fp8 take at most 12 instructions an element. */
#include "expect.h"

#include <instructions.h>

static const double most = 12;

static double count_cast(restride_dtype from, restride_dtype to, bool saturates, const char *prefix)
{
    restride_tensor source =
        RESTRIDE_TENSOR(.dtype = from, .rank = 1, .shape = (int64_t[]){1 << 24});
    restride_steps *steps = restride_steps_create();
    restride_steps_cast(steps, to,
                        saturates ? RESTRIDE_OVERFLOW_SATURATE : RESTRIDE_OVERFLOW_DEFAULT);
    restride_plan *plan;
    restride_tensor result = RESTRIDE_TENSOR(.dtype = to);
    EXPECT_OK(restride_plan_create(&source, steps, &result, NULL, &plan, &error));
    double count = instructions_an_element(plan, prefix);
    restride_plan_destroy(plan);
    restride_steps_destroy(steps);
    return count;
}

int main(void)
{
    static const restride_dtype types[] = {RESTRIDE_F32, RESTRIDE_F16, RESTRIDE_BF16,
                                           RESTRIDE_F8E4M3FN, RESTRIDE_F8E5M2};
    if (open_counter(&error) != RESTRIDE_OK) {
        printf("Skipped: %s\n", error.message);
        return SKIPPED;
    }
    /* The check can fail. */
    EXPECT(count_cast(RESTRIDE_F16, RESTRIDE_F8E4M3FN, false, WITHOUT_CVT) > most);

    int failures = 0;
    printf("%-22s%8s%10s\n", "", "default", "saturate");
    for (int pair = 0; pair < COUNT_OF(types) * COUNT_OF(types); pair++) {
        restride_dtype from = types[pair / COUNT_OF(types)], to = types[pair % COUNT_OF(types)];
        if (from == to)
            continue;
        double plain = count_cast(from, to, false, ""), saturating = count_cast(from, to, true, "");
        bool passes = plain > 0 && plain <= most && saturating > 0 && saturating <= most;
        printf("%-9s to %-9s%8.1f%10.1f%s\n", restride_dtype_name(from), restride_dtype_name(to),
               plain, saturating, passes ? "" : "  TOO MANY");
        failures += !passes;
    }
    return failures > 0;
}
