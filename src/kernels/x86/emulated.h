/* AVX-512 on AVX2 through SIMDe, to test those kernels on a processor that lacks it. */
#ifndef RSD_KERNELS_X86_EMULATED_H
#define RSD_KERNELS_X86_EMULATED_H

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks the rest. Most are made of two halves in AVX2. */
#define HALF_OF(v, index) _mm512_extracti64x4_epi64(v, index)
#define FLOAT_HALF_OF(v, index) _mm256_castsi256_ps(HALF_OF(_mm512_castps_si512(v), index))
#define JOINED(low, high) _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1)
#define JOINED_FLOATS(low, high)                                                                   \
    _mm512_castsi512_ps(JOINED(_mm256_castps_si256(low), _mm256_castps_si256(high)))

#define DEFINE_WIDENING(name)                                                                      \
    static inline __m512i emulated_##name(__m256i v)                                               \
    {                                                                                              \
        return JOINED(_mm256_##name(_mm256_castsi256_si128(v)),                                    \
                      _mm256_##name(_mm256_extracti128_si256(v, 1)));                              \
    }
#define DEFINE_WIDENING_TWICE(name)                                                                \
    static inline __m512i emulated_##name(__m128i v)                                               \
    {                                                                                              \
        return JOINED(_mm256_##name(v), _mm256_##name(_mm_unpackhi_epi64(v, v)));                  \
    }
#define DEFINE_TO_INTEGERS(name)                                                                   \
    static inline __m512i emulated_##name(__m512 v)                                                \
    {                                                                                              \
        return JOINED(_mm256_##name(FLOAT_HALF_OF(v, 0)), _mm256_##name(FLOAT_HALF_OF(v, 1)));     \
    }

DEFINE_WIDENING(cvtepu8_epi16)
DEFINE_WIDENING(cvtepu16_epi32)
DEFINE_WIDENING_TWICE(cvtepu8_epi32)
DEFINE_WIDENING_TWICE(cvtepi8_epi32)
DEFINE_TO_INTEGERS(cvtps_epi32)
DEFINE_TO_INTEGERS(cvttps_epi32)

static inline __m512 emulated_cvtepi32_ps(__m512i v)
{
    return JOINED_FLOATS(_mm256_cvtepi32_ps(HALF_OF(v, 0)), _mm256_cvtepi32_ps(HALF_OF(v, 1)));
}

static inline __m512 emulated_cvtph_ps(__m256i v)
{
    return JOINED_FLOATS(_mm256_cvtph_ps(_mm256_castsi256_si128(v)),
                         _mm256_cvtph_ps(_mm256_extracti128_si256(v, 1)));
}

static inline __mmask32 emulated_cmpeq_epi16_mask(__m512i a, __m512i b)
{
    return _mm512_movepi16_mask(JOINED(_mm256_cmpeq_epi16(HALF_OF(a, 0), HALF_OF(b, 0)),
                                       _mm256_cmpeq_epi16(HALF_OF(a, 1), HALF_OF(b, 1))));
}

static inline __m256i emulated_maskz_cvttpd_epi32(__mmask8 mask, __m512d v)
{
    const __m512i kept = _mm512_maskz_mov_epi64(mask, _mm512_castpd_si512(v));
    return _mm256_set_m128i(_mm256_cvttpd_epi32(_mm256_castsi256_pd(HALF_OF(kept, 1))),
                            _mm256_cvttpd_epi32(_mm256_castsi256_pd(HALF_OF(kept, 0))));
}

#undef _mm512_maskz_cvttpd_epi32
#define _mm512_maskz_cvttpd_epi32 emulated_maskz_cvttpd_epi32
#undef _mm512_cvttpd_epi32
#define _mm512_cvttpd_epi32(v) emulated_maskz_cvttpd_epi32(0xFF, v)
#undef _mm512_cvtepu8_epi16
#define _mm512_cvtepu8_epi16 emulated_cvtepu8_epi16
#undef _mm512_cvtepu16_epi32
#define _mm512_cvtepu16_epi32 emulated_cvtepu16_epi32
#undef _mm512_cvtepu8_epi32
#define _mm512_cvtepu8_epi32 emulated_cvtepu8_epi32
#undef _mm512_cvtepi8_epi32
#define _mm512_cvtepi8_epi32 emulated_cvtepi8_epi32
#undef _mm512_cvtps_epi32
#define _mm512_cvtps_epi32 emulated_cvtps_epi32
#undef _mm512_cvttps_epi32
#define _mm512_cvttps_epi32 emulated_cvttps_epi32
#undef _mm512_cvtepi32_ps
#define _mm512_cvtepi32_ps emulated_cvtepi32_ps
#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps emulated_cvtph_ps
#undef _mm512_cmpeq_epi16_mask
#define _mm512_cmpeq_epi16_mask emulated_cmpeq_epi16_mask

/* SIMDe 0.7 gives this alias the arguments of the masked form. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

#undef _mm512_srai_epi32
#define _mm512_srai_epi32(v, by)                                                                   \
    JOINED(_mm256_srai_epi32(HALF_OF(v, 0), by), _mm256_srai_epi32(HALF_OF(v, 1), by))

#undef _mm512_srav_epi32
#define _mm512_srav_epi32(v, by)                                                                   \
    JOINED(_mm256_srav_epi32(HALF_OF(v, 0), HALF_OF(by, 0)),                                       \
           _mm256_srav_epi32(HALF_OF(v, 1), HALF_OF(by, 1)))

#undef _mm512_cmpneq_epi8_mask
#define _mm512_cmpneq_epi8_mask(a, b) (~_mm512_cmpeq_epi8_mask(a, b))

#undef _mm512_mask_cmp_ps_mask
#define _mm512_mask_cmp_ps_mask(mask, a, b, test) ((mask)&_mm512_cmp_ps_mask(a, b, test))

#undef _mm512_cvtps_ph
#define _mm512_cvtps_ph(v, rounding)                                                               \
    _mm256_set_m128i(_mm256_cvtps_ph(FLOAT_HALF_OF(v, 1), rounding),                               \
                     _mm256_cvtps_ph(FLOAT_HALF_OF(v, 0), rounding))

/* The real instruction faults unless the whole vector is aligned. */
#undef _mm512_stream_si512
#define _mm512_stream_si512(address, v)                                                            \
    ((uintptr_t)(address) % 64 != 0 ? __builtin_trap() : (void)0,                                  \
     _mm256_stream_si256((__m256i *)(address), HALF_OF(v, 0)),                                     \
     _mm256_stream_si256((__m256i *)(address) + 1, HALF_OF(v, 1)))

#endif
