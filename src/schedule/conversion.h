/*
 * The ops that take a tile's values through the stages. Element kernels want runs in which the
 * input, the output and each parameter are dense or constant. So the runs follow one side's order
 * of the loops, and whatever does not suit that order is first moved into scratch.
 */
#ifndef RSD_SCHEDULE_CONVERSION_H
#define RSD_SCHEDULE_CONVERSION_H

#include "schedule/scratch.h"

typedef struct rsd_conversion_plan {
    const int *order; /* of the loops */
    int run_loops;    /* how many of the first make a run */
    const rsd_shortcut *shortcut;
    bool reorders;    /* the input is moved into that order first */
    bool arranges;    /* the output has yet to be moved out of it */
    bool shuns_waste; /* a parameter is expanded where it would cut the runs to awkward lengths */
    bool nontemporal;
    uint32_t expanded,
        varying; /* masks of parameters: those laid out in scratch, those that move */
    rsd_arrangement *parameters; /* by operand, as f32 */
} rsd_conversion_plan;

/* Starts a plan: says where each parameter is, and reserves room for those that are decoded. */
void rsd_locate_parameters(rsd_builder *b, rsd_conversion_plan *plan);

/* Plans a shortcut, which reads even a packed source where it lies. False if none suits. */
bool rsd_plan_shortcut(const rsd_builder *b, const int *by_source, const rsd_arrangement *source,
                       const rsd_arrangement *out, rsd_conversion_plan *plan);

/* Otherwise this takes the order, the source's or the destination's, that moves fewer bytes. */
void rsd_plan_conversion(rsd_builder *b, const int *by_source, const int *by_destination,
                         const rsd_arrangement *in, const rsd_arrangement *out,
                         rsd_conversion_plan *plan);

/* Has the last kernel store to the destination past the cache, if it can. */
bool rsd_convert_past_cache(const rsd_builder *b, const rsd_arrangement *destination,
                            rsd_conversion_plan *plan);

/* Appends the ops that decode parameters. They need all the scratch behind the parameters. */
void rsd_add_decoding(rsd_builder *b, const rsd_conversion_plan *plan);

/* Appends the rest. `*at` follows the data, which ends up in `out` unless the plan `arranges`. */
void rsd_add_conversion(rsd_builder *b, rsd_conversion_plan *plan, const rsd_arrangement *out,
                        rsd_arrangement *at);

#endif
