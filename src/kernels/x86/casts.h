/*
 * For each instruction set: the common element kernels on four vectors of f32, which narrow to one
 * of bytes. The compiler's own vectorization of kernels/numbers.h takes about twice the
 * instructions.
 *
 * The including file defines `floats`, V(name) for the intrinsic of its width, and the v_ and f_
 * functions used here.
 */
#include "kernels/numbers.h"

#define HAS_HALF_BATCHES
#define HAS_CASTS
#define HAS_CLAMPS
#define FLOATS ((int)(sizeof(vec) / sizeof(float)))
#define GROUP (4 * FLOATS)

#define FOR_VECTORS(i, count)                                                                      \
    UNROLLED                                                                                       \
    for (int32_t i = 0; (i) < (count); (i)++)

#define nth(address, i) ((address) + (i) * sizeof(vec))
#define f_load(address) f_of_bits(v_load(address))
#define d_load(address) V(loadu_pd)((const void *)(address))
#define f_store(address, x) v_store(address, f_bits(x))
#define f_halves(x) V(cvtps_ph)(x, _MM_FROUND_TO_NEAREST_INT)
#define v_words(x) V(set1_epi16)((short)(x))
#define v_ints(x) V(set1_epi32)((int)(x))

#define DEFINE_DECODER(name, in_width, expression)                                                 \
    TARGET RSD_INLINE void batch_##name(char *out, const char *in, const rsd_constants *k)         \
    {                                                                                              \
        (void)k;                                                                                   \
        FOR_VECTORS (i, 4) {                                                                       \
            const char *from = in + i * FLOATS * (in_width);                                       \
            f_store(nth(out, i), expression);                                                      \
        }                                                                                          \
    }

#define unsigned_bytes(from) V(cvtepu8_epi32)(v_load_quarter(from))
#define signed_nibbles(from) V(srai_epi32)(V(slli_epi32)(unsigned_bytes(from), 28), 28)

DEFINE_DECODER(f32_from_u4, 1, V(cvtepi32_ps)(v_and(unsigned_bytes(from), v_ints(15))))
DEFINE_DECODER(f32_from_i4, 1, V(cvtepi32_ps)(signed_nibbles(from)))
DEFINE_DECODER(f32_from_u8, 1, V(cvtepi32_ps)(unsigned_bytes(from)))
DEFINE_DECODER(f32_from_i8, 1, V(cvtepi32_ps)(V(cvtepi8_epi32)(v_load_quarter(from))))
DEFINE_DECODER(f32_from_f16, 2, V(cvtph_ps)(v_load_half(from)))
DEFINE_DECODER(f32_from_bf16, 2, f_of_bits(V(slli_epi32)(V(cvtepu16_epi32)(v_load_half(from)), 16)))

/* As unscaled_half: the sign goes to the top, and the rest slides down to f16's mantissa. */
TARGET RSD_INLINE void batch_f32_from_subhalf(char *out, const char *in, const rsd_constants *k)
{
    const rsd_minifloat format = k->format;
    const int up = format.sign_bit == 0x80 ? 8 : 12, down = up + (int)format.mantissa_bits - 10;
    const floats rescale = f_of_bits(v_ints((127 + 15 - format.bias) << 23));
    const vec compared = v_words(format.nan == format.sign_bit ? 0xFF00 : 0x7F00);
    const vec nan = v_words(format.nan != 0 ? format.nan << 8 : 1);
    FOR_VECTORS (i, 2) {
        vec codes = V(cvtepu8_epi16)(v_load_half(in + i * 2 * FLOATS));
        vec top = V(mullo_epi16)(codes, v_words(1 << up));
        vec halves = v_and(v_shift_words_down(top, down), v_words(0x8000 | 0x7FFF >> down));
        halves = v_or_where_words_equal(halves, v_words(0x7E00), v_and(top, compared), nan);
        f_store(nth(out, 2 * i), V(mul_ps)(V(cvtph_ps)(v_low_half(halves)), rescale));
        f_store(nth(out, 2 * i + 1), V(mul_ps)(V(cvtph_ps)(v_high_half(halves)), rescale));
    }
}

TARGET RSD_INLINE void batch_f16_from_f32(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    FOR_VECTORS (i, 2)
        v_store(nth(out, i),
                v_join(f_halves(f_load(nth(in, 2 * i))), f_halves(f_load(nth(in, 2 * i + 1)))));
}

/* NaNs are rare, and a test that is seldom true costs less than handling them in every vector. */
TARGET RSD_INLINE bool has_nan(const char *in)
{
    return f_any_nan(f_load(nth(in, 0)), f_load(nth(in, 1)), f_load(nth(in, 2)),
                     f_load(nth(in, 3)));
}

/* As bfloat_of. */
TARGET RSD_INLINE vec quieten(vec bits)
{
    return v_unless_nan(bits, f_of_bits(bits),
                        v_or(v_and(bits, v_ints(~F32_MAGNITUDE)), v_ints(F32_NAN)));
}

TARGET RSD_INLINE vec bfloats_of(vec first, vec second)
{
    return v_high_words(v_round_high_words(first), v_round_high_words(second));
}

TARGET RSD_INLINE void batch_bf16_from_f32(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    vec bits[4];
    FOR_VECTORS (i, 4)
        bits[i] = v_load(nth(in, i));
    if (SELDOM(has_nan(in))) {
        FOR_VECTORS (i, 4)
            bits[i] = quieten(bits[i]);
    }
    FOR_VECTORS (i, 2)
        v_store(nth(out, i), bfloats_of(bits[2 * i], bits[2 * i + 1]));
}

/* Both saturate. The bytes are in the order that v_order_packed undoes. */
#define pack_unsigned(v)                                                                           \
    V(packus_epi16)(V(packus_epi32)((v)[0], (v)[1]), V(packus_epi32)((v)[2], (v)[3]))
#define pack_signed(v)                                                                             \
    V(packs_epi16)(V(packs_epi32)((v)[0], (v)[1]), V(packs_epi32)((v)[2], (v)[3]))

/* NaN passes as the second operand, and converts to an integer whose low 31 bits are 0. */
#define clamped(x, kind, type, k)                                                                  \
    V(min_##kind)(V(set1_##kind)((type)(k)->high), V(max_##kind)(V(set1_##kind)((type)(k)->low), x))
#define clamped_floats(address, k) clamped(f_load(address), ps, float, k)
#define clamped_doubles(address, k) clamped(d_load(address), pd, double, k)

TARGET RSD_INLINE void batch_clamp_f32(char *out, const char *in, const rsd_constants *k)
{
    FOR_VECTORS (i, 4)
        f_store(nth(out, i), clamped_floats(nth(in, i), k));
}

TARGET RSD_INLINE void batch_clamp_f64(char *out, const char *in, const rsd_constants *k)
{
    FOR_VECTORS (i, 8)
        V(storeu_pd)((void *)nth(out, i), clamped_doubles(nth(in, i), k));
}

TARGET RSD_INLINE void batch_int8_from_f32(char *out, const char *in, const rsd_constants *k)
{
    vec whole[4];
    FOR_VECTORS (i, 4)
        whole[i] = v_and(V(cvttps_epi32)(clamped_floats(nth(in, i), k)), v_ints(k->mask & 0xFF));
    v_store(out, v_order_packed(pack_unsigned(whole)));
}

TARGET RSD_INLINE void batch_int16_from_f32(char *out, const char *in, const rsd_constants *k)
{
    vec whole[4];
    FOR_VECTORS (i, 4)
        whole[i] = v_and(V(cvttps_epi32)(clamped_floats(nth(in, i), k)), v_ints(0xFFFF));
    FOR_VECTORS (i, 2)
        v_store(nth(out, i), v_order_halves(V(packus_epi32)(whole[2 * i], whole[2 * i + 1])));
}

/* The conversion gives the least integer for NaN and beyond i32. Only then are doubles clamped. */
TARGET RSD_INLINE void batch_i32_from_f64(char *out, const char *in, const rsd_constants *k)
{
    vec whole[4];
    FOR_VECTORS (i, 4)
        whole[i] = v_join(V(cvttpd_epi32)(d_load(nth(in, 2 * i))),
                          V(cvttpd_epi32)(d_load(nth(in, 2 * i + 1))));
    const vec least =
        V(min_epi32)(V(min_epi32)(whole[0], whole[1]), V(min_epi32)(whole[2], whole[3]));
    if (SELDOM(v_any_equal(least, v_ints(INT32_MIN)))) {
        FOR_VECTORS (i, 4)
            whole[i] = v_join(d_truncate_numbers(clamped_doubles(nth(in, 2 * i), k)),
                              d_truncate_numbers(clamped_doubles(nth(in, 2 * i + 1), k)));
    }
    FOR_VECTORS (i, 4)
        v_store(nth(out, i), V(min_epi32)(V(max_epi32)(whole[i], v_ints(k->low)), v_ints(k->high)));
}

/* The conversion gives the least integer for all that it cannot hold, and for NaN. */
TARGET RSD_INLINE void batch_i32_from_f32(char *out, const char *in, const rsd_constants *k)
{
    (void)k;
    FOR_VECTORS (i, 4) {
        const floats x = f_load(nth(in, i));
        const vec whole = v_invert_where_at_least(V(cvttps_epi32)(x), x, V(set1_ps)(0x1p31F));
        v_store(nth(out, i), v_unless_nan(whole, x, v_ints(0)));
    }
}

/* As encode, but the sign joins once the codes are bytes. */
TARGET RSD_INLINE void batch_minifloat_from_f32(char *out, const char *in, const rsd_constants *k)
{
    const rsd_minifloat format = k->format;
    const uint32_t dropped = 23 - format.mantissa_bits, least_normal = (128 - format.bias) << 23;
    const vec ceiling = v_ints((format.overflow << dropped) + least_normal - (1U << 23));
    /* The anchor's low half takes out the least exponent's share. It is even, as ties need. */
    const vec lift = v_ints((dropped << 23) + 0x10000 - (least_normal >> dropped));
    const vec nan = v_ints(format.nan != 0 ? format.nan : 0xFF);
    vec bits[4], codes[4];
    FOR_VECTORS (i, 4) {
        bits[i] = v_load(nth(in, i));
        vec magnitude = V(min_epi32)(v_and(bits[i], v_ints(F32_MAGNITUDE)), ceiling);
        vec binade = V(max_epi32)(v_and(magnitude, v_ints(F32_INFINITY)), v_ints(least_normal));
        vec anchor =
            V(add_epi32)(V(add_epi32)(binade, lift), V(srlv_epi32)(binade, v_ints(dropped)));
        vec sum = f_bits(V(add_ps)(f_of_bits(magnitude), f_of_bits(anchor)));
        codes[i] = v_and(sum, v_ints(0xFF));
    }
    if (SELDOM(has_nan(in))) {
        FOR_VECTORS (i, 4)
            codes[i] = v_unless_nan(codes[i], f_of_bits(bits[i]), nan);
    }
    /* One code may have no sign: zero where NaN takes its place, or the stand-in for no NaN. */
    const int unsigned_code = format.nan == format.sign_bit ? 0 : 0xFF;
    vec bytes = pack_unsigned(codes);
    bytes = v_or(bytes, v_where_negative(pack_signed(bits), V(set1_epi8)((char)format.sign_bit)));
    bytes =
        v_zero_where_bytes_equal(bytes, pack_unsigned(codes), V(set1_epi8)((char)unsigned_code));
    v_store(out, v_order_packed(bytes));
}

#define DEFINE_OPERATION(name, expression)                                                         \
    TARGET RSD_INLINE void batch_##name(char *out, const char *in, const float *zeros,             \
                                        const float *scales, const rsd_constants *k)               \
    {                                                                                              \
        (void)k;                                                                                   \
        FOR_VECTORS (i, 4) {                                                                       \
            floats x = f_load(nth(in, i));                                                         \
            floats zero = f_load(zeros + i * FLOATS), scale = f_load(scales + i * FLOATS);         \
            (void)zero;                                                                            \
            f_store(nth(out, i), expression);                                                      \
        }                                                                                          \
    }

DEFINE_OPERATION(affine, V(mul_ps)(V(sub_ps)(x, zero), scale))
DEFINE_OPERATION(divide, V(div_ps)(x, scale))
DEFINE_OPERATION(quantize, V(add_ps)(f_round_whole(V(div_ps)(x, scale)), zero))

/*
 * Quantize and int8_from_f32 together, for a zero point within the type's range. The conversion
 * does the rounding, and leaves 0 in the low byte for NaN.
 */
TARGET RSD_INLINE void batch_quantize_to_int8(char *out, const char *in, const float *zeros,
                                              const float *scales, const rsd_constants *k)
{
    vec whole[4];
    FOR_VECTORS (i, 4) {
        floats zero = f_load(zeros + i * FLOATS);
        floats x = V(div_ps)(f_load(nth(in, i)), f_load(scales + i * FLOATS));
        x = V(max_ps)(V(sub_ps)(V(set1_ps)((float)k->low), zero), x);
        x = V(min_ps)(V(sub_ps)(V(set1_ps)((float)k->high), zero), x);
        whole[i] =
            v_and(V(add_epi32)(V(cvtps_epi32)(x), V(cvtps_epi32)(zero)), v_ints(k->mask & 0xFF));
    }
    v_store(out, v_order_packed(pack_unsigned(whole)));
}

#define HAS_NIBBLE_LOOKUP

TARGET RSD_INLINE void look_up_sixteen(char *out, const char *in, const char *table)
{
    FOR_VECTORS (i, RSD_BATCH / (int)sizeof(vec))
        v_store(nth(out, i), v_shuffle(v_repeat_lane(table), v_load(nth(in, i))));
}

TARGET RSD_INLINE void repeat_value(float *out, float value)
{
    FOR_VECTORS (i, 4)
        f_store(out + i * FLOATS, V(set1_ps)(value));
}

TARGET RSD_INLINE void deliver(char *out, const char *results, size_t size, bool nontemporal)
{
    const int count = (int)(size / sizeof(vec));
    if (nontemporal) {
        FOR_VECTORS (i, count)
            v_store_nontemporal(nth(out, i), v_load(nth(results, i)));
    } else {
        FOR_VECTORS (i, count)
            v_store(nth(out, i), v_load(nth(results, i)));
    }
}

TARGET RSD_INLINE void pass_on(char *out, const char *in)
{
    FOR_VECTORS (i, 4)
        v_store(nth(out, i), v_load(nth(in, i)));
}
