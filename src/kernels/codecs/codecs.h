/* The kernels that code blocks and find ranges, for one instruction set. */
#ifndef RSD_KERNELS_CODECS_CODECS_H
#define RSD_KERNELS_CODECS_CODECS_H

#include "kernels/codecs/formats.h"
#include "kernels/kernels.h"

enum {
    RSD_ENCODED_AT_ONCE = 512 /* values; that is a sub-block for each lane of the widest vectors */
};

/* Whole blocks, with zeros after them up to RSD_ENCODED_AT_ONCE. A search needs finite values. */
typedef struct rsd_blocks_to_encode {
    int count;
    const float *values;
    const float *importance;   /* of each value; or NULL */
    const float *mean_squares; /* of each block's row, for a format that weighs by those */
} rsd_blocks_to_encode;

/*
 * Returns the count of the blocks. Less is a refusal, and if all values are finite it is the number
 * of the first block whose scale is too large to store.
 */
typedef int rsd_encoder(uint8_t *out, const rsd_blocks_to_encode *in);

/* `out` gets f32 or bf16 values, and needs no alignment. */
typedef void rsd_decoder(char *out, const uint8_t *in, int64_t block_count, restride_dtype dtype,
                         rsd_prefetcher *prefetcher);

/*
 * A key is a float's bits, with the magnitude inverted where the sign is set. Keys have the order
 * of their values as integers, and NaNs lie beyond the infinities. So the range of a group does not
 * depend on the order in which it is read, and shows whether all of it is finite.
 */
typedef struct rsd_ranges {
    int32_t *lows, *highs;
} rsd_ranges;

/* `count` runs of `length` values, whose starts lie `step` values apart. */
typedef struct rsd_value_runs {
    int64_t length, count, step;
} rsd_value_runs;

/* Widens range i to take in run i; or, if it goes by columns, value i of every run. */
typedef void rsd_range_kernel(rsd_ranges ranges, const char *in, rsd_value_runs runs,
                              rsd_prefetcher *prefetcher);

typedef struct rsd_scale_rule {
    restride_dtype dtype; /* of the values: f16, bf16 or f32 */
    bool is_symmetric;
    float least, largest; /* of the codes */
} rsd_scale_rule;

typedef enum rsd_group_figure {
    RSD_GROUP_SCALE,
    RSD_GROUP_ZERO_POINT,
    RSD_GROUP_MINIMUM,
    RSD_GROUP_MAXIMUM,
    RSD_GROUP_FIGURES
} rsd_group_figure;

/* False if a group's range or scale is not finite. Such a group gets the scale 1. */
typedef bool rsd_scale_kernel(float *const figures[RSD_GROUP_FIGURES], rsd_ranges ranges,
                              int64_t count, const rsd_scale_rule *rule);

typedef struct rsd_codec_kernels {
    rsd_encoder *encode[RSD_FORMAT_COUNT];
    rsd_decoder *decode[RSD_FORMAT_COUNT];
    rsd_range_kernel *range16, *range32; /* by the bits of a float */
    rsd_range_kernel *columns16, *columns32;
    rsd_scale_kernel *scales;
} rsd_codec_kernels;

extern const rsd_codec_kernels rsd_portable_codec_kernels, rsd_avx2_codec_kernels,
    rsd_avx512_codec_kernels, rsd_neon_codec_kernels;

const rsd_codec_kernels *rsd_codec_kernels_of(const rsd_kernels *kernels);

#endif
