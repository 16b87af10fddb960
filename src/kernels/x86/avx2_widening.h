/*
 * RSD_WIDENING_KERNELS for AVX2, which widen as they load. The compiler loads a whole vector, takes
 * it apart across lanes at each doubling, and stores the parts out of order. It follows casts.h.
 */
#define HAS_WIDENING

#define as_doubles(half) _mm256_castpd_si256(_mm256_cvtepi32_pd(half))

/* As extend. */
TARGET RSD_INLINE vec extended(vec x, const rsd_constants *k)
{
    const vec sign = v_ints(k->sign_bit);
    return _mm256_sub_epi32(_mm256_xor_si256(v_and(x, v_ints(k->mask)), sign), sign);
}

#define extended_bytes(from)                                                                       \
    extended(_mm256_min_epu32(unsigned_bytes(from), v_ints((uint8_t)k->most)), k)
#define extended_words(from) extended(_mm256_cvtepu16_epi32(v_load_half(from)), k)

/* As raise32. */
#define raised(x) _mm256_max_epi32(x, v_ints(k->least))
#define raised_bytes(from) raised(extended_bytes(from))
#define raised_words(from) raised(extended_words(from))

DEFINE_DECODER(int32_from_int8, 1, f_of_bits(raised_bytes(from)))
DEFINE_DECODER(int32_from_int16, 2, f_of_bits(raised_words(from)))
DEFINE_DECODER(f32_from_bool, 1,
               _mm256_cvtepi32_ps(_mm256_min_epu32(unsigned_bytes(from), v_ints(1))))

/* Each half of a vector of 32-bit integers becomes a vector of 64-bit results. */
#define DEFINE_DOUBLING(name, in_width, expression, doubled)                                       \
    TARGET RSD_INLINE void batch_##name(char *out, const char *in, const rsd_constants *k)         \
    {                                                                                              \
        FOR_VECTORS (i, 4) {                                                                       \
            const vec whole = expression(in + i * FLOATS * (in_width));                            \
            v_store(nth(out, 2 * i), doubled(v_low_half(whole)));                                  \
            v_store(nth(out, 2 * i + 1), doubled(v_high_half(whole)));                             \
        }                                                                                          \
    }

DEFINE_DOUBLING(int64_from_int8, 1, raised_bytes, _mm256_cvtepi32_epi64)
DEFINE_DOUBLING(int64_from_int16, 2, raised_words, _mm256_cvtepi32_epi64)
DEFINE_DOUBLING(f64_from_int8, 1, extended_bytes, as_doubles)
DEFINE_DOUBLING(f64_from_int16, 2, extended_words, as_doubles)
