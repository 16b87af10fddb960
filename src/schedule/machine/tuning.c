#include "schedule/machine/tuning.h"

#define GENERIC(name, value, unit, basis, group, reason) .name = (value),

/*
 * The hardware reads ahead from the last cache faster than prefetch instructions do, and those do
 * best a short way ahead. The first two assume that a plan which fits there is there. A permute of
 * words is a single step.
 */
#define ANY_ZEN                                                                                    \
    .prefetch_divisor = 2, .followed_runs = 24, .prefetch_to_first_level = 1,                      \
    .enough_read_percent = 200, .copied_read_percent = 200, .permute_cost = 1

/* A family's own values come after the generic ones, and take their places. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const rsd_tuning by_family[RSD_FAMILY_COUNT] = {
    [RSD_FAMILY_GENERIC] = {RSD_TUNING(GENERIC)},

    /* These hold a fill buffer for each non-temporal line until memory has taken it. */
    [RSD_FAMILY_SKYLAKE_SERVER] = {RSD_TUNING(GENERIC).only_when_scattered = 1,
                                   .least_ragged_run = 2048},

    [RSD_FAMILY_ZEN] = {RSD_TUNING(GENERIC) ANY_ZEN},

    /*
     * Beyond the caches, Zen 3 needs longer runs than its successors do. Within them, its swaths
     * cost less than a detour.
     */
    [RSD_FAMILY_EARLY_ZEN] = {RSD_TUNING(GENERIC) ANY_ZEN, .memory_channel_run = 256,
                              .fair_run = 1024, .macrotile_divisor = 2, .reread_rows = 32},
};

const rsd_tuning *rsd_tuning_for(rsd_family family)
{
    return &by_family[family];
}
