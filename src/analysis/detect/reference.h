/* The reference tensor in memory, and the samples of it that stand in for the whole. */
#ifndef RSA_DETECT_REFERENCE_H
#define RSA_DETECT_REFERENCE_H

#include "analysis/frame.h"

enum {
    RSA_MANY_SAMPLES = 32768,
    RSA_SCALE_AXES = 2,
    RSA_MAX_SCALES = 4096 /* along an axis; more would not fit on a command line */
};

typedef struct rsa_sample {
    double value;
    int64_t index; /* row-major in the frame */
} rsa_sample;

/* Finite elements, in groups of one size that each go by rising value. */
typedef struct rsa_samples {
    int count;
    rsa_sample *at;
    int group_size;
    int group_axis; /* a group has one index along it; -1 for a single group from everywhere */
} rsa_samples;

static inline rsa_samples rsa_group_of(const rsa_samples *samples, int group)
{
    int size = samples->group_size;
    return (rsa_samples){size, &samples->at[(size_t)group * (size_t)size], size,
                         samples->group_axis};
}

typedef struct rsa_reference {
    rsa_frame frame;
    char layout[RSA_PLAIN_TEXT_SIZE]; /* of `values` */
    double *values;
    restride_dtype dtype;          /* that they were stored in */
    int64_t strides[RSA_MAX_RANK]; /* elements */
    int channel_axis;              /* the one that may be reversed, or -1 */

    /* Of the finite values. */
    double median;
    double spread;       /* their mean distance from the median */
    int64_t informative; /* how many are not the median */
    double roughness;    /* the mean step between neighbours, along the smoothest varying axis */

    rsa_samples few, many; /* about half are drawn for lying far from the median */

    /* For each axis that may have a scale for each index: the channels, or a weight's outputs. */
    int scale_axis_count;
    rsa_samples by_channel[RSA_SCALE_AXES];

    restride_run_options run_options; /* for decoding: they let the caller cancel */
} rsa_reference;

/* A reference that failed to load can be released. */
restride_status rsa_reference_load(const rsa_source *source, rsa_reference *reference,
                                   restride_error *error);
void rsa_reference_release(rsa_reference *reference);

/* Reorders the values, which hold no NaN. */
double rsa_median(double *values, int count);

/* A number below `limit`, from a sequence that depends on `*state` alone (SplitMix64). */
static inline int64_t rsa_random(uint64_t *state, int64_t limit)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    bits ^= bits >> 31;
    return (int64_t)(limit >> 24 ? bits % (uint64_t)limit : (bits >> 32) * (uint64_t)limit >> 32);
}

#endif
