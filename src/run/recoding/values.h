/* A recoder's input of f16, bf16 or f32: reading it, and naming a value that it has to refuse. */
#ifndef RSD_RUN_RECODING_VALUES_H
#define RSD_RUN_RECODING_VALUES_H

#include "job/recoder.h"
#include "run/shares.h"
#include "run/worker.h"

#include <math.h>

void rsd_widen_values(rsd_worker *worker, float *out, const char *in, int64_t count,
                      restride_dtype dtype);

static inline rsd_range_kernel *rsd_range_kernel_for(const rsd_worker *worker, restride_dtype dtype)
{
    const rsd_codec_kernels *kernels = rsd_codec_kernels_of(worker->kernels);
    return dtype == RESTRIDE_F32 ? kernels->range32 : kernels->range16;
}

static inline rsd_range_kernel *rsd_column_kernel_for(const rsd_worker *worker,
                                                      restride_dtype dtype)
{
    const rsd_codec_kernels *kernels = rsd_codec_kernels_of(worker->kernels);
    return dtype == RESTRIDE_F32 ? kernels->columns32 : kernels->columns16;
}

/* Whether all are numbers of a smaller magnitude than `limit`, a power of two or infinity. */
bool rsd_are_within(rsd_worker *worker, const char *in, int64_t count, restride_dtype dtype,
                    float limit);

/* `in` is at the first of the `elements`. */
void rsd_note_largest(rsd_worker *worker, const rsd_recoder *recoder, const char *in,
                      rsd_range elements);

float rsd_value_at(const char *in, int64_t index, restride_dtype dtype);

/* Whether a value keeps its group, which has this range, from having a scale. */
static inline bool rsd_is_misfit(const rsd_scale_rule *rule, float value, float low, float high)
{
    const bool is_too_wide =
        !rule->is_symmetric && isfinite(low) && isfinite(high) && isinf(high - low);
    return !isfinite(value) || (is_too_wide && value == high);
}

#endif
