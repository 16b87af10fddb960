#include "schedule/machine/tuning.h"

#define GENERIC(name, value, unit, basis, group, reason) .name = (value),

/* A family's own values come after the generic ones, and take their places. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const rsd_tuning by_family[RSD_FAMILY_COUNT] = {
    [RSD_FAMILY_GENERIC] = {RSD_TUNING(GENERIC)},

    /* These hold a fill buffer for each non-temporal line until memory has taken it. */
    [RSD_FAMILY_SKYLAKE_SERVER] = {RSD_TUNING(GENERIC).only_when_scattered = 1,
                                   .least_ragged_run = 2048},

    /*
     * The hardware reads ahead from the last cache faster than prefetch instructions do, and those
     * do best a short way ahead. The first two assume that a plan which fits there is there. A
     * permute of words is a single step.
     */
    [RSD_FAMILY_ZEN] = {RSD_TUNING(GENERIC).prefetch_divisor = 2, .followed_runs = 24,
                        .prefetch_to_first_level = 1, .enough_read_percent = 200,
                        .copied_read_percent = 200, .permute_cost = 1},
};

const rsd_tuning *rsd_tuning_for(rsd_family family)
{
    return &by_family[family];
}
