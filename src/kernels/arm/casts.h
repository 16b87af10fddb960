/*
 * The common element kernels for NEON, on four vectors of f32, which narrow to one of bytes.
 *
 * On 32-bit Arm, NEON takes every subnormal f32 for zero and drops the sign of a NaN, whatever the
 * floating-point mode. No cast here depends on the first, and each restores the sign. Arithmetic
 * goes to the scalar unit, but for batch_affine, whose kernels flushing.h guards.
 */
#include "kernels/numbers.h"

#define HAS_HALF_BATCHES
#define HAS_CASTS
#define GROUP 16

typedef float32x4_t floats;
typedef uint16x8_t words;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator. */
#define FOR_VECTORS(i, count) UNROLLED for (int i = 0; (i) < (count); (i)++)

#define load_nth(address, i) v_load((const char *)(address) + (i)*RSD_LANE)
#define store_nth(address, i, v) v_store((char *)(address) + (i)*RSD_LANE, (vec)(v))
#define v_bytes(x) vdupq_n_u8((uint8_t)(x))
#define v_words(x) vdupq_n_u16((uint16_t)(x))

/* Half `half` of the elements, each twice as wide, with one of `high` above it. */
RSD_INLINE vec widen(vec low, vec high, int half, int width)
{
    return half == 0 ? v_zip_low(low, high, width) : v_zip_high(low, high, width);
}

/* Of the floats in vectors 2i and 2i + 1. */
#define low_words(in, i) (words) v_unzip_even(load_nth(in, 2 * (i)), load_nth(in, 2 * (i) + 1), 2)
#define high_words(in, i) (words) v_unzip_odd(load_nth(in, 2 * (i)), load_nth(in, 2 * (i) + 1), 2)

#ifdef __aarch64__
#define f_divide vdivq_f32
#define f_add_exactly vaddq_f32
#define f_round vrndnq_f32
#define f_nearest_integers vcvtnq_s32_f32
#define restore_signs(v, sign_bits, original) (v)
#else
RSD_INLINE floats f_divide(floats a, floats b)
{
    return (floats){a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]};
}

RSD_INLINE floats f_add_exactly(floats a, floats b)
{
    return (floats){a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]};
}

/* Adding 2^23 leaves a smaller magnitude no bits for a fraction. */
RSD_INLINE floats f_round(floats x)
{
    const floats anchor = vdupq_n_f32(0x1p23F), magnitude = vabsq_f32(x);
    const uint32x4_t changes = vshrq_n_u32(vcltq_f32(magnitude, anchor), 1);
    return vbslq_f32(changes, vsubq_f32(vaddq_f32(magnitude, anchor), anchor), x);
}

#define f_nearest_integers(x) vcvtq_s32_f32(f_round(x))
#define restore_signs(v, sign_bits, original) v_select((vec)(sign_bits), (vec)(original), (vec)(v))
#endif

/* A byte in the mantissa of 2^23 adds itself to that. Few pipelines convert, and all subtract. */
RSD_INLINE void decode_bytes(char *out, vec bytes, int offset)
{
    const floats anchor = vdupq_n_f32(0x1p23F + (float)offset);
    const vec raised = veorq_u8(bytes, v_bytes(offset));
    FOR_VECTORS (i, 4) {
        const vec low = widen(raised, v_bytes(0), i / 2, 1);
        const vec bits = widen(low, (vec)v_words(bits_of(0x1p23F) >> 16), i % 2, 2);
        store_nth(out, i, vsubq_f32((floats)bits, anchor));
    }
}

#define DEFINE_BYTE_DECODER(name, mask, sign_bit)                                                  \
    RSD_INLINE void batch_##name(char *out, const char *in, const rsd_constants *k)                \
    {                                                                                              \
        (void)k;                                                                                   \
        decode_bytes(out, vandq_u8(v_load(in), v_bytes(mask)), sign_bit);                          \
    }

DEFINE_BYTE_DECODER(f32_from_u4, 0x0F, 0)
DEFINE_BYTE_DECODER(f32_from_i4, 0x0F, 0x08)
DEFINE_BYTE_DECODER(f32_from_u8, 0xFF, 0)
DEFINE_BYTE_DECODER(f32_from_i8, 0xFF, 0x80)

RSD_INLINE void batch_f32_from_bf16(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    const vec codes[2] = {load_nth(in, 0), load_nth(in, 1)};
    FOR_VECTORS (i, 4)
        store_nth(out, i, widen(v_bytes(0), codes[i / 2], i % 2, 2));
}

/* Eight values. `factor` is a power of two that keeps them normal, or a constant NULL. */
RSD_INLINE void decode_halves(char *out, vec halves, const floats *factor)
{
    FOR_VECTORS (i, 2) {
        floats x = vcvt_f32_f16((float16x4_t)(i == 0 ? vget_low_u8(halves) : vget_high_u8(halves)));
        if (factor)
            x = vmulq_f32(x, *factor);
        store_nth(out, i,
                  restore_signs(x, vdupq_n_u32(~F32_MAGNITUDE), widen(halves, halves, i, 2)));
    }
}

RSD_INLINE void batch_f32_from_f16(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    const vec codes[2] = {load_nth(in, 0), load_nth(in, 1)};
    FOR_VECTORS (i, 2)
        decode_halves(out + 2 * i * RSD_LANE, codes[i], NULL);
}

/* As unscaled_half, but the high and the low bytes of the halves are made apart. */
RSD_INLINE void batch_f32_from_subhalf(char *out, const char *in, const rsd_constants *k)
{
    const rsd_minifloat format = k->format;
    const int up = 10 - (int)format.mantissa_bits;
    const floats factor = (floats)vdupq_n_u32((127 + 15 - format.bias) << 23);
    const vec codes = v_load(in), magnitudes = vandq_u8(codes, v_bytes(format.sign_bit - 1));
    const vec compared = vandq_u8(codes, v_bytes(format.nan == format.sign_bit ? 0xFF : 0x7F));
    const vec is_nan = vceqq_u8(compared, v_bytes(format.nan != 0 ? format.nan : 0xFF));
    const vec low = vshlq_u8(magnitudes, vdupq_n_s8((int8_t)up));
    vec high = v_or(vshlq_u8(magnitudes, vdupq_n_s8((int8_t)(up - 8))), is_nan);
    high = v_select(v_bytes(0x80), vtstq_u8(codes, v_bytes(format.sign_bit)), high);
    FOR_VECTORS (i, 2)
        decode_halves(out + 2 * i * RSD_LANE, widen(low, high, i, 1), &factor);
}

RSD_INLINE void batch_f16_from_f32(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    vec codes[2];
    FOR_VECTORS (i, 2) {
        const float16x8_t halves = vcombine_f16(vcvt_f16_f32((floats)load_nth(in, 2 * i)),
                                                vcvt_f16_f32((floats)load_nth(in, 2 * i + 1)));
        codes[i] = (vec)restore_signs(halves, v_words(0x8000), high_words(in, i));
    }
    FOR_VECTORS (i, 2)
        store_nth(out, i, codes[i]);
}

/* A low word that is not zero counts as the high one's last bit. */
RSD_INLINE words sticky_magnitudes(words high, words low)
{
    return vorrq_u16(vandq_u16(high, v_words(0x7FFF)), vminq_u16(low, v_words(1)));
}

#define are_nan(magnitudes) vcgtq_u16(magnitudes, v_words(F32_INFINITY >> 16))

/* The high word goes up where the low one is over a half, or is a half and the high one odd. */
RSD_INLINE void batch_bf16_from_f32(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    words codes[2];
    FOR_VECTORS (i, 2) {
        const words high = high_words(in, i), low = low_words(in, i);
        const words half = vaddq_u16(v_words(0x8000), vtstq_u16(high, v_words(1)));
        codes[i] = vorrq_u16(high, v_words(F32_NAN >> 16));
        codes[i] = vbslq_u16(are_nan(sticky_magnitudes(high, low)), codes[i],
                             vsubq_u16(high, vcgtq_u16(low, half)));
    }
    FOR_VECTORS (i, 2)
        store_nth(out, i, codes[i]);
}

/*
 * The codes of sticky magnitudes, which are laid out as bf16. A normal one loses the difference of
 * the biases, and a subnormal one shows its leading bit and moves further down. The shift rounds
 * a half up, so one less does the ties whose result would be odd.
 */
RSD_INLINE words round_magnitudes(words magnitudes, rsd_minifloat format)
{
    const int least_exponent = 128 - (int)format.bias;
    const words below = vqsubq_u16(v_words(least_exponent), vshrq_n_u16(magnitudes, 7));
    const int16x8_t shifts =
        (int16x8_t)vsubq_u16(v_words(format.mantissa_bits - 7), vminq_u16(below, v_words(16)));
    const words normal = vqsubq_u16(magnitudes, v_words((least_exponent - 1) << 7));
    const words unrounded = vmaxq_u16(normal, vsliq_n_u16(magnitudes, v_words(1), 7));
    const words is_even = vbicq_u16(v_words(1), vshlq_u16(unrounded, shifts));
    return vrshlq_u16(vsubq_u16(unrounded, is_even), shifts);
}

RSD_INLINE void batch_minifloat_from_f32(char *out, const char *in, const rsd_constants *k)
{
    const rsd_minifloat format = k->format;
    words high[2], nans[2];
    uint8x8_t rounded[2];
    FOR_VECTORS (i, 2) {
        high[i] = high_words(in, i);
        const words magnitudes = sticky_magnitudes(high[i], low_words(in, i));
        nans[i] = are_nan(magnitudes);
        rounded[i] = vqmovn_u16(round_magnitudes(magnitudes, format));
    }
    /* Zero has no sign where NaN takes that code, and neither has the stand-in for no NaN. */
    const int stand_in = 0xFF, unsigned_code = format.nan == format.sign_bit ? 0 : stand_in;
    const vec codes =
        v_select(v_unzip_even((vec)nans[0], (vec)nans[1], 1),
                 v_bytes(format.nan != 0 ? (int)format.nan : stand_in),
                 vminq_u8(vcombine_u8(rounded[0], rounded[1]), v_bytes(format.overflow)));
    const vec negative = vtstq_u8(v_unzip_odd((vec)high[0], (vec)high[1], 1), v_bytes(0x80));
    v_store(out, vbicq_u8(v_or(codes, vandq_u8(negative, v_bytes(format.sign_bit))),
                          vceqq_u8(codes, v_bytes(unsigned_code))));
}

RSD_INLINE void store_clamped_bytes(char *out, const int32x4_t whole[4], const rsd_constants *k)
{
    const int32x4_t low = vdupq_n_s32((int32_t)k->low), high = vdupq_n_s32((int32_t)k->high);
    vec clamped[4];
    FOR_VECTORS (i, 4)
        clamped[i] = (vec)vminq_s32(vmaxq_s32(whole[i], low), high);
    const vec bytes = v_unzip_even(v_unzip_even(clamped[0], clamped[1], 2),
                                   v_unzip_even(clamped[2], clamped[3], 2), 1);
    v_store(out, vandq_u8(bytes, v_bytes(k->mask)));
}

/* Arm's conversions saturate, and give 0 for NaN. */
RSD_INLINE void batch_int8_from_f32(char *out, const char *in, const rsd_constants *k)
{
    int32x4_t whole[4];
    FOR_VECTORS (i, 4)
        whole[i] = vcvtq_s32_f32((floats)load_nth(in, i));
    store_clamped_bytes(out, whole, k);
}

RSD_INLINE void batch_i32_from_f32(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    FOR_VECTORS (i, 4)
        store_nth(out, i, vcvtq_s32_f32((floats)load_nth(in, i)));
}

/* Quantize and int8_from_f32 together, for a zero point within the type's range. */
RSD_INLINE void batch_quantize_to_int8(char *out, const char *in, const float *zeros,
                                       const float *scales, const rsd_constants *k)
{
    int32x4_t whole[4];
    FOR_VECTORS (i, 4) {
        const floats x = f_divide((floats)load_nth(in, i), (floats)load_nth(scales, i));
        whole[i] = vqaddq_s32(f_nearest_integers(x), vcvtq_s32_f32((floats)load_nth(zeros, i)));
    }
    store_clamped_bytes(out, whole, k);
}

RSD_INLINE floats f_affine(floats x, floats zero, floats scale)
{
    return vmulq_f32(vsubq_f32(x, zero), scale);
}

RSD_INLINE floats f_quantize(floats x, floats zero, floats scale)
{
    const floats rounded = f_round(f_divide(x, scale));
    return f_add_exactly((floats)vandq_u32((uint32x4_t)rounded, vceqq_f32(rounded, rounded)), zero);
}

#define f_quotient(x, zero, scale) ((void)(zero), f_divide(x, scale))

#define DEFINE_ARITHMETIC(name, function)                                                          \
    RSD_INLINE void batch_##name(char *out, const char *in, const float *zeros,                    \
                                 const float *scales, const rsd_constants *k)                      \
    {                                                                                              \
        (void)k;                                                                                   \
        FOR_VECTORS (i, 4)                                                                         \
            store_nth(out, i,                                                                      \
                      function((floats)load_nth(in, i), (floats)load_nth(zeros, i),                \
                               (floats)load_nth(scales, i)));                                      \
    }

DEFINE_ARITHMETIC(affine, f_affine)
DEFINE_ARITHMETIC(divide, f_quotient)
DEFINE_ARITHMETIC(quantize, f_quantize)

RSD_INLINE void repeat_value(float *out, float value)
{
    FOR_VECTORS (i, 4)
        store_nth(out, i, vdupq_n_f32(value));
}

RSD_INLINE void deliver(char *out, const char *results, size_t size, bool nontemporal)
{
    (void)nontemporal;
    FOR_VECTORS (i, (int)size / RSD_LANE)
        store_nth(out, i, load_nth(results, i));
}

#define pass_on(out, in) deliver(out, in, GROUP * sizeof(float), false)
