/*
 * The kernels of one instruction set. Move kernels know widths but no types; element kernels know
 * types but no strides. None touches a byte outside the span of the elements that it is given.
 */
#ifndef RSD_KERNELS_KERNELS_H
#define RSD_KERNELS_KERNELS_H

#include "base/dtype.h"
#include "base/integers.h"
#include "kernels/prefetch.h"

/* For 32-bit Arm the build defines it, where it can compile the kernels of that set. */
#if defined(__aarch64__) && defined(__AARCH64EL__)
#define RSD_NEON
#endif

enum {
    RSD_LANE = 16,       /* bytes in a lane: vectors are one, two or four of them */
    RSD_WIDTHS = 4,      /* elements of 1 << i bytes */
    RSD_MOVE_LOOPS = 3,  /* that a move kernel runs itself */
    RSD_SPARE_ROWS = 16, /* copies of a table's first or last entry */
    RSD_SHUFFLE_INPUTS = 16,
    RSD_SPREAD_INPUTS = 8,
    RSD_MOST_STRANDS = 14,
    RSD_MOST_MASKED = 9,   /* strands of a weave by masks */
    RSD_MOST_CHANNELS = 4, /* strands of a weave that needs no masks */
    RSD_WEAVE_ROUNDS = 4,
    RSD_SHUFFLE_ZERO = 0x80 /* in a mask: take nothing from this input */
};

/* The place of a width of 1, 2, 4 or 8 bytes among RSD_WIDTHS. */
static inline int rsd_width_index(int width)
{
    return (width >= 2) + (width >= 4) + (width >= 8);
}

/* The input counts that have a shuffle kernel. */
#define RSD_SHUFFLE_SIZES(X) X(1) X(2) X(3) X(4) X(6) X(8) X(9) X(12) X(16)
#define RSD_SPREAD_SIZES(X) X(1) X(2) X(3) X(4) X(6) X(8)
#define RSD_WEAVE_SIZES(X) X(5) X(7) X(9)

/*
 * Rearranges a small cell of bytes: loads lanes, then stores lanes that each take bytes from all
 * of them. It serves where an inner extent is too short to transpose, as RGB's is.
 */
typedef struct rsd_shuffle {
    int inputs, outputs;
    int64_t length; /* of the cell, along the first loop */
    const int64_t *in_offsets, *out_offsets;
    const uint8_t *masks; /* for each output, a lane for each input and one of constant bytes */
} rsd_shuffle;

/* Makes whole vectors, each from a few lanes of input of its own (schedule/moves/spread.c). */
typedef struct rsd_spread {
    int inputs, vectors;
    int64_t length;             /* of the cell, along the first loop */
    const int64_t *in_offsets;  /* for each vector, those of its inputs */
    const int64_t *out_offsets; /* of the vectors */

    /*
     * For each vector, one for each input and one of constant bytes. A merge has one more, which
     * picks the bytes that stay from what the output holds.
     */
    const uint8_t *masks;
} rsd_spread;

typedef enum rsd_spread_kind {
    RSD_SPREAD_CACHED,
    RSD_SPREAD_NONTEMPORAL, /* its vectors make whole aligned lines */
    RSD_SPREAD_MERGING,
    RSD_SPREAD_KINDS
} rsd_spread_kind;

/* Some strands, and the rows in which their elements take turns (schedule/moves/weave.c). */
typedef struct rsd_weave {
    int count, width;
    const int64_t *strands;
    const int64_t *groups; /* where the woven elements of each group lie */
    union {
        struct {                            /* by masks */
            int64_t lanes[RSD_MOST_MASKED]; /* in a group, the one that each strand starts */
            uint8_t turns[RSD_WEAVE_ROUNDS][RSD_LANE]; /* the places that each round moves on */
            uint8_t masks[RSD_MOST_MASKED][RSD_LANE];
        };
        uint16_t picks[3][RSD_LINE / 2]; /* by permutes: each word's place in two vectors */
    };
} rsd_weave;

typedef struct rsd_move_args {
    int64_t in_step[RSD_MOVE_LOOPS], out_step[RSD_MOVE_LOOPS];

    /* Each kind of kernel has its own tables. */
    union {
        struct {
            const int64_t *in_rows, *out_rows; /* of a transposition */
            int64_t
                swath; /* a hint: how many in_rows to finish first, from a piece to n[1]; or 0 */
        };
        struct {
            const int64_t *rows; /* of a gather */
            int64_t rows_ahead;  /* it has this many more, to be prefetched */
            int64_t cell_length; /* not for the kernel: if not 0, a shuffle takes its place */
        };
        struct {
            int64_t in_partner, out_partner; /* of a crossing: from a row to the other of its two */
        };
        const rsd_shuffle *shuffle;
        const rsd_spread *spread;
        const rsd_weave *weave;
    };
} rsd_move_args;

/*
 * Runs three nested loops, innermost first, each at least once. What the first ones count:
 *
 *   copy, stream  n[0] bytes that lie side by side on both sides
 *   gather        n[0] such bytes, from each of the n[1] rows at rows[j]
 *   broadcast     n[0] bytes, filled with the one element at `in`
 *   cross         n[0] bytes of packed 4-bit pairs, from each of two rows; it transposes each 2 x 2
 *   transposer    element i < n[0] of the row at in_rows[j] becomes element j < n[1] of the row at
 *                 out_rows[i]
 *   weave         n[0] bytes of each strand, at least a vector
 *   shuffle       n[0] steps, at least the cell's length; and so does a spread
 */
typedef void rsd_move_kernel(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                             const rsd_move_args *move, rsd_prefetcher *prefetcher);

/*
 * A copy or a gather in which one end has packed 4-bit elements, and the other a byte for each.
 * n[0] counts elements, and so do the packed end's steps and rows. That end starts at its element
 * number `first`. Where a run has only half of a byte, `pack` changes that atomically, and
 * `pack_alone` is for a thread that has the bytes to itself.
 */
typedef void rsd_nibble_kernel(char *out, const char *in, int64_t first,
                               const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                               rsd_prefetcher *prefetcher);

/*
 * Packs codes of 2 to 7 bits from a byte each into a stream that starts at a byte's lowest bit, or
 * unpacks them. `size` counts the bytes of `in`. The spare bits of a stream's last byte are zeros.
 * Unpacking writes a multiple of 8 codes, and those past the stream's end are zeros.
 */
typedef void rsd_bit_stream_kernel(char *out, const char *in, int64_t size, int bits);

/* Makes a gather's rows of indices from -extent to extent - 1, which are aligned for their type. */
typedef void rsd_index_kernel(int64_t *rows, const void *indices, int64_t count, int32_t extent,
                              int32_t stride);

typedef enum rsd_transposer_trait {
    RSD_NONTEMPORAL = 1, /* it stores past the cache, so its output must be whole aligned lines */
    RSD_IN_JOINED = 2,   /* input rows are no longer than they have to be, and lie side by side */
    RSD_OUT_JOINED = 4,

    /*
     * One end's rows lie in_step[1] or out_step[0] apart, and have no table. They may be shorter
     * than the kernel's loads or stores, so the other table has RSD_SPARE_ROWS more at each end.
     */
    RSD_IN_EVEN = 8,
    RSD_OUT_EVEN = 16,

    /* The rows of both ends lie that far apart, and none is shorter than the kernel's vectors. */
    RSD_STRIDED = 32
} rsd_transposer_trait;

/* It reads `in_lanes` lanes of an input row at once, and writes `out_lanes` of an output row. */
typedef struct rsd_transposer {
    const char *name;
    rsd_move_kernel *by_width[RSD_WIDTHS]; /* NULL for a width that it does not serve */
    int in_lanes, out_lanes;               /* rows must be that long; 0 takes any */
    int lanes;                             /* of its vectors */
    unsigned traits;
} rsd_transposer;

typedef struct rsd_transposer_list {
    int count;
    const rsd_transposer *items;
    const struct rsd_transposer_list *narrower; /* the last list has one that takes any rows */
} rsd_transposer_list;

/* name, input element, output element. kernels/numbers.h defines each on one element. */
#define RSD_ELEMENT_KERNELS(X)                                                                     \
    X(f32_from_u16, uint16_t, float)                                                               \
    X(f32_from_i16, int16_t, float)                                                                \
    X(f32_from_i32, int32_t, float)                                                                \
    X(f32_from_u32, uint32_t, float)                                                               \
    X(f32_from_i64, int64_t, float)                                                                \
    X(odd_f32_from_int32, uint32_t, float)                                                         \
    X(f32_from_e8m0, uint8_t, float)                                                               \
    X(f32_from_f64, double, float)                                                                 \
    X(odd_f32_from_f64, double, float)                                                             \
    X(bool_from_bits8, uint8_t, uint8_t)                                                           \
    X(bool_from_bits16, uint16_t, uint8_t)                                                         \
    X(bool_from_bits32, uint32_t, uint8_t)                                                         \
    X(bool_from_bits64, uint64_t, uint8_t)                                                         \
    X(u32_from_f32, float, uint32_t)                                                               \
    X(f64_from_f32, float, double)                                                                 \
    X(f64_from_i32, int32_t, double)                                                               \
    X(f64_from_u32, uint32_t, double)                                                              \
    X(f64_from_i64, int64_t, double)                                                               \
    X(f64_from_u64, uint64_t, double)                                                              \
    X(odd_f64_from_i64, int64_t, double)                                                           \
    X(odd_f64_from_u64, uint64_t, double)                                                          \
    X(u32_from_f64, double, uint32_t)                                                              \
    X(i64_from_f64, double, int64_t)                                                               \
    X(u64_from_f64, double, uint64_t)                                                              \
    X(int8_from_int8, uint8_t, uint8_t)                                                            \
    X(int16_from_int8, uint8_t, uint16_t)                                                          \
    X(int64_from_i32, int32_t, int64_t)                                                            \
    X(int64_from_u32, uint32_t, int64_t)                                                           \
    X(finite8, uint8_t, uint8_t)                                                                   \
    X(finite16, uint16_t, uint16_t)                                                                \
    X(clamp_int8, uint8_t, uint8_t)                                                                \
    X(clamp_int16, uint16_t, uint16_t)                                                             \
    X(clamp_i32, int32_t, int32_t)                                                                 \
    X(clamp_u32, uint32_t, uint32_t)                                                               \
    X(clamp_i64, int64_t, int64_t)                                                                 \
    X(clamp_u64, uint64_t, uint64_t)                                                               \
    X(int32_from_int64, uint64_t, uint32_t)                                                        \
    X(int16_from_int64, uint64_t, uint16_t)                                                        \
    X(int8_from_int64, uint64_t, uint8_t)                                                          \
    X(int16_from_int32, uint32_t, uint16_t)                                                        \
    X(int8_from_int32, uint32_t, uint8_t)                                                          \
    X(int8_from_int16, uint16_t, uint8_t)                                                          \
    X(swap16, uint16_t, uint16_t)                                                                  \
    X(swap32, uint32_t, uint32_t)                                                                  \
    X(swap64, uint64_t, uint64_t)

/* A compiler widens in more steps than a processor's loads need. */
#define RSD_WIDENING_KERNELS(X)                                                                    \
    X(f32_from_bool, uint8_t, float)                                                               \
    X(int32_from_int8, uint8_t, uint32_t)                                                          \
    X(int32_from_int16, uint16_t, uint32_t)                                                        \
    X(int64_from_int8, uint8_t, int64_t)                                                           \
    X(int64_from_int16, uint16_t, int64_t)                                                         \
    X(f64_from_int8, uint8_t, double)                                                              \
    X(f64_from_int16, uint16_t, double)

/* A compiler must keep the order of their comparisons, and so misses x86's min and max. */
#define RSD_CLAMPING_KERNELS(X)                                                                    \
    X(clamp_f32, float, float)                                                                     \
    X(clamp_f64, double, double)                                                                   \
    X(int16_from_f32, float, uint16_t)                                                             \
    X(i32_from_f64, double, int32_t)

/* The common ways into and out of f32. An instruction set may write them by hand. */
#define RSD_CAST_KERNELS(X)                                                                        \
    X(f32_from_u4, uint8_t, float)                                                                 \
    X(f32_from_i4, uint8_t, float)                                                                 \
    X(f32_from_u8, uint8_t, float)                                                                 \
    X(f32_from_i8, int8_t, float)                                                                  \
    X(f32_from_bf16, uint16_t, float)                                                              \
    X(int8_from_f32, float, uint8_t)                                                               \
    X(i32_from_f32, float, int32_t)                                                                \
    X(bf16_from_f32, float, uint16_t)                                                              \
    X(minifloat_from_f32, float, uint8_t)

/* Processors have instructions for these. */
#define RSD_HALF_KERNELS(X) X(f32_from_f16, uint16_t, float) X(f16_from_f32, float, uint16_t)

/* By way of f16, for a format whose codes fit those of f16. */
#define RSD_COMPOSED_KERNELS(X) X(f32_from_subhalf, uint8_t, float)

/* The same for the one format that has more codes. Its values still fit. */
#define RSD_REBIASED_KERNELS(X) X(f32_from_e5m2fnuz, uint8_t, float)

/* These take a zero point or mean, and a scale. */
#define RSD_PARAMETER_KERNELS(X)                                                                   \
    X(affine, float, float) X(divide, float, float) X(quantize, float, float)

/* These, and the fused ones, can stream their results straight from registers. */
#define RSD_COMMON_KERNELS(X)                                                                      \
    RSD_CAST_KERNELS(X) RSD_HALF_KERNELS(X) RSD_COMPOSED_KERNELS(X) RSD_PARAMETER_KERNELS(X)

#define RSD_ALL_ELEMENT_KERNELS(X)                                                                 \
    RSD_ELEMENT_KERNELS(X)                                                                         \
    RSD_WIDENING_KERNELS(X) RSD_CLAMPING_KERNELS(X) RSD_REBIASED_KERNELS(X) RSD_COMMON_KERNELS(X)

/*
 * Each code picks its entry from a row of the table. look_up_nibbles has one row, and codes
 * under 16. The last does the work of a table whose entries differ from their codes in the same
 * bits. kernels/generic/tables.h has them all.
 */
#define RSD_TABLE_KERNELS(X)                                                                       \
    X(look_up8, uint8_t, uint8_t)                                                                  \
    X(look_up16, uint8_t, uint16_t)                                                                \
    X(look_up32, uint8_t, uint32_t)                                                                \
    X(look_up64, uint8_t, uint64_t)                                                                \
    X(look_up_nibbles, uint8_t, uint8_t)                                                           \
    X(flip_bits, uint8_t, uint8_t)

/*
 * The common sequences of decoding, arithmetic and encoding, each in one loop that keeps its values
 * in registers. They are made from the kernels above, and only save time.
 */
#define RSD_FUSED_KERNELS(X)                                                                       \
    X(u8_affine_f32, uint8_t, float, f32_from_u8, affine, none)                                    \
    X(u8_affine_f16, uint8_t, uint16_t, f32_from_u8, affine, f16_from_f32)                         \
    X(u8_affine_bf16, uint8_t, uint16_t, f32_from_u8, affine, bf16_from_f32)                       \
    X(i8_affine_f32, int8_t, float, f32_from_i8, affine, none)                                     \
    X(i8_affine_f16, int8_t, uint16_t, f32_from_i8, affine, f16_from_f32)                          \
    X(i8_affine_bf16, int8_t, uint16_t, f32_from_i8, affine, bf16_from_f32)                        \
    X(u4_affine_f32, uint8_t, float, f32_from_u4, affine, none)                                    \
    X(u4_affine_f16, uint8_t, uint16_t, f32_from_u4, affine, f16_from_f32)                         \
    X(u4_affine_bf16, uint8_t, uint16_t, f32_from_u4, affine, bf16_from_f32)                       \
    X(i4_affine_f32, uint8_t, float, f32_from_i4, affine, none)                                    \
    X(i4_affine_f16, uint8_t, uint16_t, f32_from_i4, affine, f16_from_f32)                         \
    X(i4_affine_bf16, uint8_t, uint16_t, f32_from_i4, affine, bf16_from_f32)                       \
    X(subhalf_affine_f32, uint8_t, float, f32_from_subhalf, affine, none)                          \
    X(subhalf_affine_f16, uint8_t, uint16_t, f32_from_subhalf, affine, f16_from_f32)               \
    X(subhalf_affine_bf16, uint8_t, uint16_t, f32_from_subhalf, affine, bf16_from_f32)             \
    X(f32_quantize_int8, float, uint8_t, none, quantize, int8_from_f32)                            \
    X(f32_divide_minifloat, float, uint8_t, none, divide, minifloat_from_f32)                      \
    X(f16_quantize_int8, uint16_t, uint8_t, f32_from_f16, quantize, int8_from_f32)                 \
    X(f16_divide_minifloat, uint16_t, uint8_t, f32_from_f16, divide, minifloat_from_f32)           \
    X(bf16_quantize_int8, uint16_t, uint8_t, f32_from_bf16, quantize, int8_from_f32)               \
    X(bf16_divide_minifloat, uint16_t, uint8_t, f32_from_bf16, divide, minifloat_from_f32)         \
    X(bf16_from_f16, uint16_t, uint16_t, f32_from_f16, none, bf16_from_f32)                        \
    X(f16_from_bf16, uint16_t, uint16_t, f32_from_bf16, none, f16_from_f32)                        \
    X(minifloat_from_f16, uint16_t, uint8_t, f32_from_f16, none, minifloat_from_f32)               \
    X(minifloat_from_bf16, uint16_t, uint8_t, f32_from_bf16, none, minifloat_from_f32)             \
    X(f16_from_subhalf, uint8_t, uint16_t, f32_from_subhalf, none, f16_from_f32)                   \
    X(f16_from_u8, uint8_t, uint16_t, f32_from_u8, none, f16_from_f32)                             \
    X(clamped_f16_from_f32, float, uint16_t, clamp_f32, none, f16_from_f32)                        \
    X(clamped_f32_from_f64, double, float, f32_from_f64, none, clamp_f32)                          \
    X(clamped_f64_from_f32, float, double, f64_from_f32, none, clamp_f64)                          \
    X(clamped_int32_from_i64, int64_t, uint32_t, clamp_i64, none, int32_from_int64)                \
    X(clamped_int32_from_u64, uint64_t, uint32_t, clamp_u64, none, int32_from_int64)               \
    X(int8_from_f64, double, uint8_t, i32_from_f64, none, int8_from_int32)                         \
    X(int16_from_f64, double, uint16_t, i32_from_f64, none, int16_from_int32)

typedef enum rsd_kernel_id {
#define RSD_ID(name, in, out) RSD_KERNEL_##name,
    RSD_ALL_ELEMENT_KERNELS(RSD_ID)
    RSD_TABLE_KERNELS(RSD_ID)
#undef RSD_ID
#define RSD_ID(name, in, out, decode, compute, encode) RSD_KERNEL_##name,
        RSD_FUSED_KERNELS(RSD_ID)
#undef RSD_ID
            RSD_KERNEL_COUNT,
    RSD_KERNEL_none = -1
} rsd_kernel_id;

typedef struct rsd_kernel_info {
    const char *name;
    int in_width, out_width;
    bool can_bypass_cache;
} rsd_kernel_info;

extern const rsd_kernel_info rsd_kernel_infos[RSD_KERNEL_COUNT];

/* What the types at hand mean to a kernel that serves several. */
typedef struct rsd_constants {
    rsd_minifloat format;
    uint32_t mask, sign_bit; /* of a narrow integer */
    double low, high;
    int64_t least; /* a kernel that widens an integer also raises it to this */
    uint64_t most; /* for a cast to bool, the bits that tell a value from zero */
} rsd_constants;

typedef struct rsd_row_parameter {
    const float *values;
    bool varies;      /* a row has a value for each element, and not one for all */
    int64_t row_step; /* in values */
} rsd_row_parameter;

enum {
    RSD_ZERO = 0, /* the positions of a kernel's parameters */
    RSD_SCALE = 1,
    RSD_TABLE_ROW = 0, /* the number of the table's row, in the place of a zero point */
    RSD_TABLE_ENTRIES = 256,
    RSD_MAX_TABLE_ROWS = 1 << 24, /* f32 holds their numbers */
    RSD_BATCH = 64                /* the shortest row that an element kernel takes */
};

/* Rows of elements that lie side by side. Short rows come several to a call, to share its cost. */
typedef struct rsd_rows {
    int64_t length, count;
    int64_t out_step, in_step; /* bytes from row to row */
    rsd_row_parameter parameters[2];
    bool nontemporal;  /* it may store past the cache: each row of output is whole aligned lines */
    const void *table; /* for the table kernels */
} rsd_rows;

/* `out` and `in` do not overlap, and need no alignment. */
typedef void rsd_element_kernel(char *out, const char *in, const rsd_rows *rows,
                                const rsd_constants *constants, rsd_prefetcher *prefetcher);

/* The stored elements x for which (x & mask) - least is from 0 to span, in their own width. */
typedef struct rsd_code_range {
    uint64_t mask, least;
    uint64_t span; /* it lacks that width's top bit */
} rsd_code_range;

/* Whether all of at least a batch of elements are in the range. */
typedef bool rsd_screen(const char *codes, int64_t count, const rsd_code_range *range);

enum {
    RSD_TALLY_STEP = 16
};

/* What a stage was given and what it made, all in f32 or all in f64. */
typedef struct rsd_audited_values {
    const char *before, *after;
    const char *judged;  /* in range if it is inside (above, below), which holds zero */
    double above, below; /* exact in the values' type */
} rsd_audited_values;

typedef struct rsd_tally {
    int64_t nans, outside, zeroed; /* a value counts as the first of these that it is */
    double largest_error;          /* between finite values, subtracted in their own type */
} rsd_tally;

/* `count` is a multiple of RSD_TALLY_STEP. False if the kernel does not serve such values. */
typedef bool rsd_tally_kernel(const rsd_audited_values *values, int64_t count, rsd_tally *tally);

/* The arrays of two are for f32 and for f64. kernels/generic/audits.h has them all. */
typedef struct rsd_audit_kernels {
    rsd_screen *screens[RSD_WIDTHS];
    rsd_tally_kernel *tally_ordinary[2]; /* only for finite values in range, but twice as fast */
    rsd_tally_kernel *tally[2];

    /* Whether finite values in f32 differ by `least` or more, when they are subtracted in f64. */
    bool (*has_error)(const rsd_audited_values *values, int64_t count, double least);
} rsd_audit_kernels;

/* A faster form of an element kernel, for parameters that do not vary within a row. */
typedef struct rsd_shortcut {
    rsd_element_kernel *run;
    rsd_kernel_id kernel;
    bool packed;            /* it reads 4-bit elements two to a byte, in rows of whole bytes */
    int shortest;           /* row */
    uint32_t mantissa_bits; /* of the one format that it serves; or 0 */
} rsd_shortcut;

typedef struct rsd_element_kernels {
    rsd_element_kernel *elements[RSD_KERNEL_COUNT];
    rsd_audit_kernels audits;
    bool stores_past_cache; /* its kernels that can_bypass_cache do, when they are asked to */
    const rsd_shortcut *shortcuts; /* up to one that has no `run`; or NULL */
} rsd_element_kernels;

typedef struct rsd_kernels {
    const char *name;
    int lanes; /* 0 without vectors */
    rsd_move_kernel *copy, *gather;
    rsd_move_kernel *copy_by_library; /* a copy for runs of some pages */
    rsd_index_kernel *rows_of_i32, *rows_of_i64;
    rsd_nibble_kernel *pack, *pack_alone, *unpack, *gather_nibbles;
    rsd_move_kernel *cross;
    rsd_bit_stream_kernel *pack_bits, *unpack_bits;
    rsd_move_kernel *broadcast[RSD_WIDTHS];
    const rsd_transposer_list *transposers;
    rsd_move_kernel *shuffle[RSD_SHUFFLE_INPUTS + 1]; /* by input count; NULL where there is none */
    rsd_move_kernel *spread[RSD_SPREAD_INPUTS + 1][RSD_SPREAD_KINDS]; /* the same */

    /* By strands, and then by whether it parts them. Permutes serve elements of 2 and 4 bytes. */
    rsd_move_kernel *weave[RSD_MOST_STRANDS + 1][2], *weave_by_permutes[RSD_MOST_STRANDS + 1][2];

    rsd_move_kernel *copy_nontemporal;   /* a copy that bypasses the cache; or NULL */
    rsd_move_kernel *gather_nontemporal; /* the same for a gather into whole aligned lines */
    void (*fence)(void);
    const rsd_element_kernels *arithmetic;
} rsd_kernels;

extern const rsd_kernels rsd_portable_kernels, rsd_avx2_kernels, rsd_avx512_kernels,
    rsd_neon_kernels;
extern const rsd_element_kernels rsd_portable_element_kernels, rsd_avx2_element_kernels,
    rsd_avx512_element_kernels, rsd_neon_element_kernels;
extern const rsd_transposer_list rsd_portable_transposers, rsd_lane_transposers,
    rsd_avx2_transposers;

/* The named set, or the best if `name` is NULL. NULL if that one cannot be used. */
const rsd_kernels *rsd_find_kernels(const char *name);

#endif
