/*
 * For each instruction set: the element kernels, as loops over batches of fixed length. The
 * including file defines TARGET. With HAS_HALF_BATCHES it also has the batches of RSD_HALF_KERNELS,
 * and with HAS_CASTS those of RSD_CAST_KERNELS, RSD_COMPOSED_KERNELS and RSD_PARAMETER_KERNELS.
 * With HAS_CLAMPS it has those of RSD_CLAMPING_KERNELS, and with HAS_WIDENING those of
 * RSD_WIDENING_KERNELS. With HAS_ALL_CONVERSIONS its processor converts vectors of unsigned and
 * 64-bit integers. With HAS_NARROWING it has narrow_from32 and narrow_from64, which keep each
 * value's low bytes.
 */
#include "kernels/numbers.h"

/* GROUP is the elements of a batch function, and divides RSD_BATCH. */
#ifdef HAS_CASTS
#define BY_HAND true
#else
#define BY_HAND false
#define batch_quantize_to_int8(...) ((void)0)
#define deliver(out, results, size, nontemporal) ((void)(nontemporal))
#define GROUP RSD_BATCH
#endif

#ifndef HAS_NARROWING
#define DEFINE_NARROWING(bits, wide_type)                                                          \
    TARGET RSD_INLINE void narrow_from##bits(char *restrict out, const wide_type *restrict wide,   \
                                             size_t width)                                         \
    {                                                                                              \
        for (size_t i = 0; i < GROUP; i++) {                                                       \
            const uint32_t word = (uint32_t)wide[i];                                               \
            const uint16_t half = (uint16_t)wide[i];                                               \
            if (width == 1)                                                                        \
                out[i] = (char)wide[i];                                                            \
            else if (width == 2)                                                                   \
                memcpy(out + i * sizeof half, &half, sizeof half);                                 \
            else                                                                                   \
                memcpy(out + i * sizeof word, &word, sizeof word);                                 \
        }                                                                                          \
    }
DEFINE_NARROWING(32, uint32_t)
DEFINE_NARROWING(64, uint64_t)
#endif

/* Narrowing has a loop of its own, or the compiler narrows each term of a formula separately. */
#define DEFINE_BATCH(name, in_type, out_type)                                                      \
    TARGET RSD_INLINE void batch_##name(char *restrict out, const char *restrict in,               \
                                        const rsd_constants *k)                                    \
    {                                                                                              \
        (void)k;                                                                                   \
        const bool narrows = sizeof(out_type) < sizeof(in_type);                                   \
        const bool from32 = narrows && sizeof(in_type) == sizeof(uint32_t);                        \
        const bool from64 = narrows && sizeof(ONE_##name((in_type)*in, k)) == sizeof(uint64_t);    \
        _Alignas(RSD_LINE) uint32_t wide32[GROUP];                                                 \
        _Alignas(RSD_LINE) uint64_t wide64[GROUP];                                                 \
        for (size_t i = 0; i < GROUP; i++) {                                                       \
            in_type x;                                                                             \
            memcpy(&x, in + i * sizeof x, sizeof x);                                               \
            if (from32) {                                                                          \
                wide32[i] = (uint32_t)(ONE_##name(x, k));                                          \
            } else if (from64) {                                                                   \
                wide64[i] = (uint64_t)(ONE_##name(x, k));                                          \
            } else {                                                                               \
                out_type y = (out_type)(ONE_##name(x, k));                                         \
                memcpy(out + i * sizeof y, &y, sizeof y);                                          \
            }                                                                                      \
        }                                                                                          \
        if (from32)                                                                                \
            narrow_from32(out, wide32, sizeof(out_type));                                          \
        else if (from64)                                                                           \
            narrow_from64(out, wide64, sizeof(out_type));                                          \
    }

#define DEFINE_OPERAND_BATCH(name, in_type, out_type)                                              \
    TARGET RSD_INLINE void batch_##name(char *restrict out, const char *restrict in,               \
                                        const float *restrict zero, const float *restrict scale,   \
                                        const rsd_constants *k)                                    \
    {                                                                                              \
        (void)k;                                                                                   \
        (void)zero;                                                                                \
        for (size_t i = 0; i < GROUP; i++) {                                                       \
            float x;                                                                               \
            memcpy(&x, in + i * sizeof x, sizeof x);                                               \
            x = ONE_##name(x, zero[i], scale[i]);                                                  \
            memcpy(out + i * sizeof x, &x, sizeof x);                                              \
        }                                                                                          \
    }

/* Takes the first of the rows off them. False if it was the last. */
RSD_INLINE bool next_row(char **out, const char **in, rsd_rows *rows)
{
    if (--rows->count == 0)
        return false;
    *out += rows->out_step;
    *in += rows->in_step;
    rows->parameters[RSD_ZERO].values += rows->parameters[RSD_ZERO].row_step;
    rows->parameters[RSD_SCALE].values += rows->parameters[RSD_SCALE].row_step;
    return true;
}

/*
 * A batch that has stepped back overlaps the one before it by -at modulo RSD_BATCH, and may skip
 * the whole groups of that. Skipping keeps the loop from being unrolled, which costs the compiler's
 * light kernels more than it saves. So only those that are fused or written by hand skip.
 */
#define SKIPPED(at, skips) ((skips) ? -(at) & (RSD_BATCH - GROUP) : 0)
#define FOR_GROUPS(i, at, skips)                                                                   \
    for (int64_t i = (at) + SKIPPED(at, skips), n = SKIPPED(at, skips); n < RSD_BATCH;             \
         n += GROUP, (i) += GROUP)

/* Results that stay in registers can be stored either way. */
#define RUN_BATCH(name, out_type, in_registers, nontemporal, out, ...)                             \
    do {                                                                                           \
        _Alignas(RSD_LINE) char results[GROUP * sizeof(out_type)];                                 \
        batch_##name((in_registers) ? results : (out), __VA_ARGS__);                               \
        if (in_registers)                                                                          \
            deliver(out, results, sizeof results, nontemporal);                                    \
    } while (0)

/* The last batch of a row steps back over the one before it, so there is no scalar tail. */
#define DEFINE_KERNEL(name, in_type, out_type, in_registers)                                       \
    TARGET static void run_##name(char *out, const char *in, const rsd_rows *rows,                 \
                                  const rsd_constants *constants, rsd_prefetcher *prefetcher)      \
    {                                                                                              \
        const rsd_constants k = *constants;                                                        \
        const int64_t length = rows->length;                                                       \
        const bool nontemporal = rows->nontemporal;                                                \
        for (int64_t row = 0; row < rows->count; row++) {                                          \
            char *to = out + row * rows->out_step;                                                 \
            const char *from = in + row * rows->in_step;                                           \
            FOR_PIECES (at, RSD_BATCH, length) {                                                   \
                rsd_prefetch_round(prefetcher);                                                    \
                FOR_GROUPS (i, at, in_registers)                                                   \
                    RUN_BATCH(name, out_type, in_registers, nontemporal,                           \
                              to + i * sizeof(out_type), from + i * sizeof(in_type), &k);          \
            }                                                                                      \
        }                                                                                          \
    }
#define DEFINE_PLAIN_KERNEL(name, in_type, out_type) DEFINE_KERNEL(name, in_type, out_type, false)
#define DEFINE_COMMON_KERNEL(name, in_type, out_type)                                              \
    DEFINE_KERNEL(name, in_type, out_type, BY_HAND)

/* Where neither parameter varies within a row, both stay in registers. */
#define DEFINE_ROWS_KERNEL(name, in_type, out_type, has_parameters)                                \
    TARGET RSD_INLINE void rows_##name(char *out, const char *in, rsd_rows r,                      \
                                       const rsd_constants k, rsd_prefetcher *prefetcher,          \
                                       bool uniform)                                               \
    {                                                                                              \
        _Alignas(RSD_LINE) float zeros[GROUP], scales[GROUP];                                      \
        const int64_t zero_mask = uniform ? 0 : -r.parameters[RSD_ZERO].varies;                    \
        const int64_t scale_mask = uniform ? 0 : -r.parameters[RSD_SCALE].varies;                  \
        do {                                                                                       \
            const float *zero = parameter_row(r.parameters[RSD_ZERO], zero_mask, zeros);           \
            const float *scale = parameter_row(r.parameters[RSD_SCALE], scale_mask, scales);       \
            FOR_PIECES (at, RSD_BATCH, r.length) {                                                 \
                rsd_prefetch_round(prefetcher);                                                    \
                FOR_GROUPS (i, at, true)                                                           \
                    RUN_BATCH(name, out_type, BY_HAND, r.nontemporal, out + i * sizeof(out_type),  \
                              in + i * sizeof(in_type), zero + (i & zero_mask),                    \
                              scale + (i & scale_mask), &k);                                       \
            }                                                                                      \
        } while (next_row(&out, &in, &r));                                                         \
    }                                                                                              \
    TARGET static void run_##name(char *out, const char *in, const rsd_rows *rows,                 \
                                  const rsd_constants *constants, rsd_prefetcher *prefetcher)      \
    {                                                                                              \
        if (!(has_parameters) || (BY_HAND && !rows->parameters[RSD_ZERO].varies &&                 \
                                  !rows->parameters[RSD_SCALE].varies))                            \
            rows_##name(out, in, *rows, *constants, prefetcher, true);                             \
        else                                                                                       \
            rows_##name(out, in, *rows, *constants, prefetcher, false);                            \
    }
#define DEFINE_OPERAND_KERNEL(name, in_type, out_type)                                             \
    DEFINE_ROWS_KERNEL(name, in_type, out_type, true)

RSD_ELEMENT_KERNELS(DEFINE_BATCH)
#ifndef HAS_WIDENING
RSD_WIDENING_KERNELS(DEFINE_BATCH)
#endif
#ifndef HAS_CLAMPS
RSD_CLAMPING_KERNELS(DEFINE_BATCH)
#endif
#ifndef HAS_HALF_BATCHES
RSD_HALF_KERNELS(DEFINE_BATCH)
#endif

#ifndef HAS_CASTS
RSD_CAST_KERNELS(DEFINE_BATCH)
RSD_PARAMETER_KERNELS(DEFINE_OPERAND_BATCH)

TARGET RSD_INLINE void batch_f32_from_subhalf(char *restrict out, const char *restrict in,
                                              const rsd_constants *k)
{
    _Alignas(RSD_LINE) uint16_t halves[GROUP];
    _Alignas(RSD_LINE) float unscaled[GROUP];
    for (size_t i = 0; i < GROUP; i++)
        halves[i] = unscaled_half((uint8_t)in[i], k->format);
    batch_f32_from_f16((char *)unscaled, (const char *)halves, k);
    for (size_t i = 0; i < GROUP; i++) {
        float x = unscaled[i] * float_of((127 + 15 - k->format.bias) << 23);
        memcpy(out + i * sizeof x, &x, sizeof x);
    }
}

TARGET RSD_INLINE void repeat_value(float *out, float value)
{
    for (size_t i = 0; i < GROUP; i++)
        out[i] = value;
}

TARGET RSD_INLINE void pass_on(char *restrict out, const char *restrict in)
{
    for (size_t i = 0; i < GROUP; i++)
        memcpy(out + i * sizeof(float), in + i * sizeof(float), sizeof(float));
}
#endif

TARGET RSD_INLINE void batch_f32_from_e5m2fnuz(char *restrict out, const char *restrict in,
                                               const rsd_constants *k)
{
    _Alignas(RSD_LINE) uint16_t halves[GROUP];
    for (size_t i = 0; i < GROUP; i++)
        halves[i] = half_of_e5m2fnuz((uint8_t)in[i]);
    batch_f32_from_f16(out, (const char *)halves, k);
}

TARGET RSD_INLINE const float *parameter_row(rsd_row_parameter parameter, bool varies,
                                             float repeated[GROUP])
{
    if (varies)
        return parameter.values;
    repeat_value(repeated, *parameter.values);
    return repeated;
}

RSD_ELEMENT_KERNELS(DEFINE_PLAIN_KERNEL)
RSD_WIDENING_KERNELS(DEFINE_PLAIN_KERNEL)
RSD_CLAMPING_KERNELS(DEFINE_PLAIN_KERNEL)
RSD_REBIASED_KERNELS(DEFINE_PLAIN_KERNEL)
RSD_CAST_KERNELS(DEFINE_COMMON_KERNEL)
RSD_COMPOSED_KERNELS(DEFINE_COMMON_KERNEL)
RSD_HALF_KERNELS(DEFINE_COMMON_KERNEL)
RSD_PARAMETER_KERNELS(DEFINE_OPERAND_KERNEL)

/* A fused kernel's missing part passes its values on. */
#define batch_none(out, in, ...) pass_on(out, in)

/* Beside a type of 64 bits, the decoded values may have that width too. */
#define DEFINE_FUSED(name, in_type, out_type, decode, compute, encode)                             \
    TARGET RSD_INLINE void batch_##name(char *restrict out, const char *restrict in,               \
                                        const float *restrict zero, const float *restrict scale,   \
                                        const rsd_constants *k)                                    \
    {                                                                                              \
        (void)zero;                                                                                \
        (void)scale;                                                                               \
        _Alignas(RSD_LINE) float                                                                   \
            decoded[GROUP * (sizeof(in_type) == 8 || sizeof(out_type) == 8 ? 2 : 1)],              \
            computed[GROUP];                                                                       \
        batch_##decode((char *)decoded, in, k);                                                    \
        if (BY_HAND && RSD_KERNEL_##compute == RSD_KERNEL_quantize &&                              \
            RSD_KERNEL_##encode == RSD_KERNEL_int8_from_f32) {                                     \
            batch_quantize_to_int8(out, (const char *)decoded, zero, scale, k);                    \
            return;                                                                                \
        }                                                                                          \
        const bool encodes = RSD_KERNEL_##encode != RSD_KERNEL_none;                               \
        const bool computes = RSD_KERNEL_##compute != RSD_KERNEL_none;                             \
        if (computes)                                                                              \
            batch_##compute(encodes ? (char *)computed : out, (const char *)decoded, zero, scale,  \
                            k);                                                                    \
        if (encodes)                                                                               \
            batch_##encode(out, (const char *)(computes ? computed : decoded), k);                 \
    }                                                                                              \
    DEFINE_ROWS_KERNEL(name, in_type, out_type, RSD_KERNEL_##compute != RSD_KERNEL_none)

RSD_FUSED_KERNELS(DEFINE_FUSED)

#include "kernels/generic/audits.h"
#include "kernels/generic/tables.h"

#define ELEMENT_ENTRY(name, in_type, out_type) run_##name,
#define FUSED_ENTRY(name, in_type, out_type, decode, compute, encode) run_##name,
#define ELEMENT_ENTRIES                                                                            \
    .elements = {RSD_ALL_ELEMENT_KERNELS(ELEMENT_ENTRY) RSD_TABLE_KERNELS(ELEMENT_ENTRY)           \
                     RSD_FUSED_KERNELS(FUSED_ENTRY)},                                              \
    .audits = AUDIT_ENTRIES, .stores_past_cache = BY_HAND
