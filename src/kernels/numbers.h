/*
 * The arithmetic of every element kernel, on one element. It is free of branches, so that the
 * compiler can vectorize it. Kernels that are written by hand are tested against it.
 */
#ifndef RSD_KERNELS_NUMBERS_H
#define RSD_KERNELS_NUMBERS_H

#include "kernels/kernels.h"

#include <math.h>
#include <string.h>

#define F32_INFINITY 0x7F800000U
#define F32_NAN 0x7FC00000U
#define F32_MAGNITUDE 0x7FFFFFFFU

RSD_INLINE uint32_t bits_of(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

RSD_INLINE float float_of(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

RSD_INLINE uint64_t bits_of_double(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

RSD_INLINE double double_of(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* NaN passes through both. */
RSD_INLINE float clamp_float(float x, float low, float high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

RSD_INLINE double clamp_double(double x, double low, double high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

RSD_INLINE int32_t clamp_int32(int32_t x, int32_t low, int32_t high)
{
    x = x < low ? low : x;
    return x > high ? high : x;
}

RSD_INLINE float decode(uint32_t code, rsd_minifloat format)
{
    int32_t magnitude = (int32_t)(code & (format.sign_bit - 1));
    uint32_t least_normal = (128 - format.bias) << 23;
    uint32_t shifted = (uint32_t)magnitude << (23 - format.mantissa_bits);
    /* Subtraction keeps clear of f32's own subnormals, which some processors handle slowly. */
    float subnormal = float_of(shifted + least_normal) - float_of(least_normal);
    uint32_t bits = shifted + least_normal - (1U << 23);
    bits = (int32_t)shifted < 1 << 23 ? bits_of(subnormal) : bits;
    uint32_t special = magnitude == (int32_t)format.infinity ? F32_INFINITY : F32_NAN;
    bits = magnitude > (int32_t)format.largest ? special : bits;
    bits = code == (format.nan ? format.nan : UINT32_MAX) ? F32_NAN : bits;
    return float_of(code & format.sign_bit ? bits | ~F32_MAGNITUDE : bits);
}

RSD_INLINE uint32_t all_if(bool condition)
{
    return -(uint32_t)condition;
}

/* The least code is a subnormal and the largest is NaN: both have just the mantissa's top bit. */
RSD_INLINE float decode_e8m0(uint32_t code)
{
    const uint32_t bits = code << 23;
    return float_of(bits | ((bits - 1) | (bits + (1U << 23))) >> 31 << 22);
}

RSD_INLINE uint32_t encode(float x, rsd_minifloat format)
{
    uint32_t dropped = 23 - format.mantissa_bits;
    int32_t least_normal = (int32_t)((128 - format.bias) << 23);
    /* In every format, what overflow gives is the largest code or the next. */
    int32_t ceiling = (int32_t)(format.overflow << dropped) + least_normal - (1 << 23);
    int32_t magnitude = (int32_t)(bits_of(x) & F32_MAGNITUDE);
    magnitude = magnitude < ceiling ? magnitude : ceiling;
    int32_t binade = magnitude & (int32_t)F32_INFINITY;
    binade = binade > least_normal ? binade : least_normal;
    /* Adding a number whose last place is the format's step lets the adder do the rounding. */
    uint32_t anchor = (uint32_t)binade + (dropped << 23);
    uint32_t steps = bits_of(float_of((uint32_t)magnitude) + float_of(anchor)) - anchor;
    uint32_t code = steps + ((uint32_t)(binade - least_normal) >> dropped);

    /* Where there is no NaN, its stand-in is too large for the result and leaves an unsigned 0. */
    uint32_t nan = format.nan != 0 ? format.nan : 1U << 16;
    uint32_t unsigned_code = format.nan == format.sign_bit ? 0 : 1U << 16;
    code ^= (code ^ nan) & all_if(x != x);
    return code | ((uint32_t)((int32_t)bits_of(x) >> 31) & format.sign_bit &
                   all_if(code != unsigned_code));
}

/* The f16 with the same exponent field and mantissa. Its value is off by the two biases. */
RSD_INLINE uint16_t unscaled_half(uint8_t code, rsd_minifloat format)
{
    uint16_t magnitude = code & (uint16_t)(format.sign_bit - 1);
    uint16_t sign = (uint16_t)(code * (uint16_t)(0x8000 / format.sign_bit)) & 0x8000;
    uint16_t half = (uint16_t)(magnitude * (uint16_t)(0x400 >> format.mantissa_bits));
    /* A format has one code for NaN, or one for each sign, unless it has f16's own. */
    uint16_t compared = code & (uint16_t)(format.nan == format.sign_bit ? 0xFF : 0x7F);
    uint16_t difference = compared ^ (uint16_t)(format.nan != 0 ? format.nan : 0x100);
    uint16_t is_nan = (uint16_t)((int16_t)(difference - 1) >> 15);
    return sign | half | (is_nan & 0x7E00);
}

/* Its bias is 16, so a normal value loses one from its exponent, and a smaller one is halved. */
RSD_INLINE uint16_t half_of_e5m2fnuz(uint8_t code)
{
    const int16_t top = (int16_t)(code << 8), magnitude = (int16_t)(top & 0x7FFF);
    const int16_t lowered = (int16_t)(magnitude - 0x400), halved = (int16_t)(magnitude >> 1);
    const int16_t nan = top == INT16_MIN ? 0x7E00 : 0;
    return (uint16_t)((lowered > halved ? lowered : halved) | (top ^ magnitude) | nan);
}

/* Toward zero and saturating, for a type whose ends are exact in f32. */
RSD_INLINE uint32_t truncate_narrow(float x, const rsd_constants *k)
{
    return (uint32_t)(int32_t)clamp_float(x == x ? x : 0, (float)k->low, (float)k->high);
}

/* The same for i32. A value out of range converts as zero, and then gets the bits of its end. */
RSD_INLINE uint32_t truncate_to_i32(float x)
{
    const float inside = float_of(bits_of(x) & all_if(fabsf(x) < 0x1p31F));
    return (uint32_t)(int32_t)inside | all_if(x >= 0x1p31F) >> 1 | all_if(x <= -0x1p31F) << 31;
}

/* The same for u32. Few instruction sets convert to it, so its upper half goes as i32 does. */
RSD_INLINE uint32_t truncate_to_u32(float x)
{
    x = x > 0 ? x : 0;
    const uint32_t is_upper = all_if(x >= 0x1p31F), is_over = all_if(x >= 0x1p32F);
    const float rest = float_of(bits_of(x - float_of(bits_of(0x1p31F) & is_upper)) & ~is_over);
    return (uint32_t)(int32_t)rest | is_upper << 31 | is_over;
}

/* Before AVX-512, x86 converts no vectors of unsigned or 64-bit integers. Hence two forms. */
#ifdef HAS_ALL_CONVERSIONS
#define whole_u32(x) (uint32_t)(x)

RSD_INLINE uint64_t truncate_to_i64(double x)
{
    const double inside = double_of(bits_of_double(x) & -(uint64_t)(fabs(x) < 0x1p63));
    return (uint64_t)(int64_t)inside | -(uint64_t)(x >= 0x1p63) >> 1 |
           (uint64_t)(x <= -0x1p63) << 63;
}

RSD_INLINE uint64_t truncate_to_u64(double x)
{
    const double inside = double_of(bits_of_double(x) & -(uint64_t)((x > 0) & (x < 0x1p64)));
    return (uint64_t)inside | -(uint64_t)(x >= 0x1p64);
}

/* `sign_bit` is 2^63 for a signed integer, and else 0. */
RSD_INLINE double double_of_int64(uint64_t x, uint64_t sign_bit)
{
    return sign_bit != 0 ? (double)(int64_t)x : (double)x;
}
#else
/* Half of it fits in i32, and the rest is 0 or 1. */
RSD_INLINE uint32_t whole_u32(double x)
{
    const int32_t half = (int32_t)(x / 2);
    return 2 * (uint32_t)half + (uint32_t)(int32_t)(x - 2 * (double)half);
}

/* The whole part of a magnitude under 2^64, by shifts. */
RSD_INLINE uint64_t whole_magnitude(double x)
{
    const uint64_t bits = bits_of_double(x), digits = bits << 11 | UINT64_C(1) << 63;
    return digits >> ((1023 + 63 - (bits >> 52)) & 63) & -(uint64_t)(fabs(x) >= 1);
}

RSD_INLINE uint64_t truncate_to_i64(double x)
{
    const uint64_t negative = -(uint64_t)(x < 0), is_over = -(uint64_t)(fabs(x) >= 0x1p63);
    const uint64_t inside = (whole_magnitude(x) + negative) & ~is_over;
    return (inside | is_over >> 1) ^ negative;
}

RSD_INLINE uint64_t truncate_to_u64(double x)
{
    return (whole_magnitude(x) & -(uint64_t)(x > 0)) | -(uint64_t)(x >= 0x1p64);
}

/* Each half becomes the last digits of a constant, so only their sum rounds. */
RSD_INLINE double double_of_int64(uint64_t x, uint64_t sign_bit)
{
    const double high = double_of((x ^ sign_bit) >> 32 | bits_of_double(0x1p84));
    const double low = double_of((x & UINT32_MAX) | bits_of_double(0x1p52));
    return (high - (0x1p84 + 0x1p52 + (double)sign_bit)) + low;
}
#endif

/*
 * Rounding to odd keeps a trace of the bits that it drops, so a second rounding to a narrower type
 * gives what one rounding would. `dropped` is their mask.
 */
#define TO_ODD(x, dropped) (((x) | (((x) & (dropped)) + (dropped))) & ~(dropped))

/* To 16 bits: enough for f16, and few enough to stay exact among f32's subnormals for bf16. */
RSD_INLINE float round_to_odd(double x)
{
    return (float)double_of(TO_ODD(bits_of_double(x), (UINT64_C(1) << 37) - 1));
}

/* An integer of more than 24 bits drops 8. With a `sign_bit` of 0 it is unsigned. */
RSD_INLINE float round_int32_to_odd(uint32_t x, uint32_t sign_bit)
{
    const uint32_t dropped = all_if((x + (sign_bit >> 7)) >> 24 > sign_bit >> 31) >> 24;
    const uint32_t odd = TO_ODD(x, dropped), unsigned_top = odd & ~sign_bit & 1U << 31;
    return (float)(int32_t)(odd ^ unsigned_top) - (float)(int32_t)unsigned_top;
}

/* One of more than 53 bits drops 11. */
RSD_INLINE double round_int64_to_odd(uint64_t x, uint64_t sign_bit)
{
    const uint64_t is_short = -(uint64_t)((x + (sign_bit >> 10)) >> (53 + (sign_bit >> 63)) == 0);
    return double_of_int64(TO_ODD(x, ~is_short & 0x7FF), sign_bit);
}

RSD_INLINE uint32_t bfloat_of(float x)
{
    uint32_t bits = bits_of(x);
    /* A NaN is made quiet and loses its low half, so that rounding cannot carry out of it. */
    bits = x == x ? bits : (bits & ~F32_MAGNITUDE) | F32_NAN;
    return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

RSD_INLINE uint32_t extend(uint32_t x, const rsd_constants *k)
{
    return ((x & k->mask) ^ k->sign_bit) - k->sign_bit;
}

/* A bool is any byte, so for one `most` is 1. */
RSD_INLINE uint32_t extend_byte(uint8_t x, const rsd_constants *k)
{
    return extend(x < (uint8_t)k->most ? x : (uint8_t)k->most, k);
}

/* The larger of a signed integer and `least`. */
RSD_INLINE int32_t raise32(uint32_t x, const rsd_constants *k)
{
    const int32_t value = (int32_t)x, least = (int32_t)k->least;
    return value > least ? value : least;
}

RSD_INLINE int16_t raise16(uint32_t x, const rsd_constants *k)
{
    const int16_t value = (int16_t)x, least = (int16_t)k->least;
    return (int16_t)(value > least ? value : least);
}

RSD_INLINE uint32_t reverse32(uint32_t x)
{
    return x << 24 | (x & 0xFF00) << 8 | (x >> 8 & 0xFF00) | x >> 24;
}

/*
 * Half to even; NaN gives 0. A sum with 2^23 has no fraction, and vectorizes where rintf does not.
 */
RSD_INLINE float round_whole(float x)
{
    const float anchor = fabsf(x) < 0x1p23F ? 0x1p23F : 0;
    const float rounded = copysignf(fabsf(x) + anchor - anchor, x);
    return x == x ? rounded : 0;
}

/* Flipping its sign bit orders a signed integer as an unsigned one, so one kernel serves both. */
#define DEFINE_NARROW_CLAMP(bits)                                                                  \
    RSD_INLINE uint##bits##_t clamp_int##bits(uint##bits##_t x, const rsd_constants *k)            \
    {                                                                                              \
        typedef uint##bits##_t word;                                                               \
        const word flip = (word)k->sign_bit;                                                       \
        const word least = (word)k->least ^ flip, most = (word)k->most ^ flip;                     \
        x ^= flip;                                                                                 \
        x = x < least ? least : x;                                                                 \
        return (word)((x > most ? most : x) ^ flip);                                               \
    }
DEFINE_NARROW_CLAMP(8)
DEFINE_NARROW_CLAMP(16)

/* An infinity's code follows that of the largest finite value. */
#define DEFINE_FINITE(bits)                                                                        \
    RSD_INLINE uint##bits##_t finite##bits(uint##bits##_t x, const rsd_constants *k)               \
    {                                                                                              \
        typedef uint##bits##_t word;                                                               \
        const word difference = (word)(x ^ (word)k->format.infinity);                              \
        return (word)(x - ((word)(difference + difference) == 0));                                 \
    }
DEFINE_FINITE(8)
DEFINE_FINITE(16)

#define HALF_FORMAT ((rsd_minifloat){10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00, 0x7C00})

/* One line for each kernel of kernels.h, on the element x and the constants k. */
#define ONE_f32_from_bool(x, k) (float)((x) != 0)
#define ONE_f32_from_u4(x, k) (float)((x)&15)
#define ONE_f32_from_i4(x, k) (float)(int8_t)((((x)&15) ^ 8) - 8)
#define ONE_f32_from_u8(x, k) (float)(x)
#define ONE_f32_from_i8(x, k) (float)(x)
#define ONE_f32_from_u16(x, k) (float)(x)
#define ONE_f32_from_i16(x, k) (float)(x)
#define ONE_f32_from_i32(x, k) (float)(x)
#define ONE_f32_from_u32(x, k) (float)(x)
#define ONE_f32_from_i64(x, k) (float)(x)
#define ONE_odd_f32_from_int32(x, k) round_int32_to_odd(x, (k)->sign_bit)
#define ONE_f32_from_f16(x, k) decode(x, HALF_FORMAT)
#define ONE_f32_from_bf16(x, k) float_of((uint32_t)(x) << 16)
#define ONE_f32_from_e8m0(x, k) decode_e8m0(x)
#define ONE_f32_from_f64(x, k) (float)(x)
#define ONE_odd_f32_from_f64(x, k) round_to_odd(x)
#define ONE_clamp_f32(x, k) clamp_float(x, (float)(k)->low, (float)(k)->high)
#define ONE_bool_from_bits8(x, k) ((uint8_t)((x) & (k)->most) != 0)
#define ONE_bool_from_bits16(x, k) ((uint16_t)((x) & (k)->most) != 0)
#define ONE_bool_from_bits32(x, k) ((uint32_t)((x) & (k)->most) != 0)
#define ONE_bool_from_bits64(x, k) (uint64_t)(((x) & (k)->most) != 0)
#define ONE_int8_from_f32(x, k) (truncate_narrow(x, k) & (k)->mask)
#define ONE_int16_from_f32(x, k) truncate_narrow(x, k)
#define ONE_i32_from_f32(x, k) truncate_to_i32(x)
#define ONE_u32_from_f32(x, k) truncate_to_u32(x)
#define ONE_f16_from_f32(x, k) encode(x, HALF_FORMAT)
#define ONE_bf16_from_f32(x, k) bfloat_of(x)
#define ONE_minifloat_from_f32(x, k) encode(x, (k)->format)
#define ONE_f64_from_f32(x, k) (double)(x)
#define ONE_f64_from_int8(x, k) (int32_t) extend_byte(x, k)
#define ONE_f64_from_int16(x, k) (int32_t) extend(x, k)
#define ONE_f64_from_i32(x, k) (double)(x)
#define ONE_f64_from_u32(x, k) (double)(x)
#define ONE_f64_from_i64(x, k) double_of_int64((uint64_t)(x), UINT64_C(1) << 63)
#define ONE_f64_from_u64(x, k) double_of_int64(x, 0)
#define ONE_odd_f64_from_i64(x, k) round_int64_to_odd((uint64_t)(x), UINT64_C(1) << 63)
#define ONE_odd_f64_from_u64(x, k) round_int64_to_odd(x, 0)
#define ONE_clamp_f64(x, k) clamp_double(x, (k)->low, (k)->high)
#define ONE_i32_from_f64(x, k) (int32_t) clamp_double((x) == (x) ? (x) : 0, (k)->low, (k)->high)
#define ONE_u32_from_f64(x, k) whole_u32(clamp_double((x) > 0 ? (x) : 0, 0, (k)->high))
#define ONE_i64_from_f64(x, k) truncate_to_i64(x)
#define ONE_u64_from_f64(x, k) truncate_to_u64(x)
#define ONE_int8_from_int8(x, k) ((uint8_t)extend(x, k) & (uint8_t)(k)->most)
#define ONE_int16_from_int8(x, k) raise16(extend_byte(x, k), k)
#define ONE_int32_from_int8(x, k) raise32(extend_byte(x, k), k)
#define ONE_int32_from_int16(x, k) raise32(extend(x, k), k)
#define ONE_int64_from_int8(x, k) raise32(extend_byte(x, k), k)
#define ONE_int64_from_int16(x, k) raise32(extend(x, k), k)
#define ONE_int64_from_i32(x, k) raise32((uint32_t)(x), k)
#define ONE_int64_from_u32(x, k) (x)
#define ONE_finite8(x, k) finite8(x, k)
#define ONE_finite16(x, k) finite16(x, k)
#define ONE_clamp_int8(x, k) clamp_int8(x, k)
#define ONE_clamp_int16(x, k) clamp_int16(x, k)
#define ONE_clamp_i32(x, k) clamp_int32(x, (int32_t)(k)->least, (int32_t)(k)->most)
#define ONE_clamp_u32(x, k) ((x) > (uint32_t)(k)->most ? (uint32_t)(k)->most : (x))
#define ONE_clamp_i64(x, k)                                                                        \
    ((x) < (k)->least ? (k)->least : (x) > (int64_t)(k)->most ? (int64_t)(k)->most : (x))
#define ONE_clamp_u64(x, k) ((x) > (k)->most ? (k)->most : (x))
/* Without a mask, GCC sees a copy in these, and makes it in pieces that stall the next loads. */
#define ONE_int32_from_int64(x, k) ((x) & (k)->mask)
#define ONE_int16_from_int64(x, k) ((x) & (k)->mask)
#define ONE_int8_from_int64(x, k) ((x) & (k)->mask)
#define ONE_int16_from_int32(x, k) ((x) & (k)->mask)
#define ONE_int8_from_int32(x, k) ((x) & (k)->mask)
#define ONE_int8_from_int16(x, k) ((x) & (k)->mask)
#define ONE_swap16(x, k) (uint16_t)((x) << 8 | (x) >> 8)
#define ONE_swap32(x, k) reverse32(x)
#define ONE_swap64(x, k)                                                                           \
    ((uint64_t)reverse32((uint32_t)(x)) << 32 | reverse32((uint32_t)((x) >> 32)))

#define ONE_affine(x, zero, scale) (((x) - (zero)) * (scale))
#define ONE_divide(x, zero, scale) ((x) / (scale))
#define ONE_quantize(x, zero, scale) (round_whole((x) / (scale)) + (zero))

#endif
