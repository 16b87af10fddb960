/* The element kernels for AVX-512. */
#ifdef __x86_64__
#include "kernels/x86/avx512.h"

typedef __m512 floats;

#define HAS_ALL_CONVERSIONS
#define V(name) _mm512_##name
#define f_bits _mm512_castps_si512
#define f_of_bits _mm512_castsi512_ps
#define v_and _mm512_and_si512
#define v_load_half LOAD_256
#define v_order_halves(v) v_pick_eighths(v, 0, 2, 4, 6, 1, 3, 5, 7)
#define v_join(low, high) _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1)
#define v_low_half _mm512_castsi512_si256
#define v_high_half(v) _mm512_extracti64x4_epi64(v, 1)
#define v_shift_words_down(v, by) _mm512_srav_epi16(v, _mm512_set1_epi16((short)(by)))
#define is_number(x) _mm512_cmp_ps_mask(x, x, _CMP_ORD_Q)
#define v_unless_nan(v, x, otherwise) _mm512_mask_mov_epi32(otherwise, is_number(x), v)
#define v_invert_where_at_least(v, x, least)                                                       \
    _mm512_mask_xor_epi32(v, _mm512_cmp_ps_mask(x, least, _CMP_GE_OQ), v, _mm512_set1_epi32(-1))
#define v_any_equal _mm512_cmpeq_epi32_mask
#define v_where_negative(bytes, v) _mm512_maskz_mov_epi8(_mm512_movepi8_mask(bytes), v)
#define v_zero_where_bytes_equal(v, a, b) _mm512_maskz_mov_epi8(_mm512_cmpneq_epi8_mask(a, b), v)
#define v_or_where_words_equal(v, bits, a, b)                                                      \
    _mm512_mask_mov_epi16(v, _mm512_cmpeq_epi16_mask(a, b), v_or(v, bits))

/* For the shortcuts. The halves are those of the first two lanes, repeated in every lane. */
#define v_bytes_equal(a, b) _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b))
#define v_pick_eighths(v, ...) _mm512_permutexvar_epi64(_mm512_setr_epi64(__VA_ARGS__), v)
#define v_order_for_zip(v) v_pick_eighths(v, 0, 4, 1, 5, 2, 6, 3, 7)
#define v_first_halves(v) v_pick_eighths(v, 0, 2, 0, 2, 0, 2, 0, 2)
#define v_second_halves(v) v_pick_eighths(v, 1, 3, 1, 3, 1, 3, 1, 3)
#define v_sixteen_halves(first, last) _mm512_castsi256_si512(f_halves(first))

TARGET RSD_INLINE floats f_round_whole(floats x)
{
    return _mm512_maskz_roundscale_ps(is_number(x), x, _MM_FROUND_TO_NEAREST_INT);
}

/* NaN gives 0. */
TARGET RSD_INLINE __m256i d_truncate_numbers(__m512d x)
{
    return _mm512_maskz_cvttpd_epi32(_mm512_cmp_pd_mask(x, x, _CMP_ORD_Q), x);
}

TARGET RSD_INLINE bool f_any_nan(floats a, floats b, floats c, floats d)
{
    return _mm512_mask_cmp_ps_mask(_mm512_cmp_ps_mask(a, b, _CMP_ORD_Q), c, d, _CMP_ORD_Q) !=
           0xFFFF;
}

TARGET RSD_INLINE vec v_order_packed(vec v)
{
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), v);
}

#include "kernels/x86/avx512_tables.h"

#include "kernels/x86/casts.h"

#include "kernels/generic/elements.h"

#include "kernels/x86/shortcuts.h"

const rsd_element_kernels rsd_avx512_element_kernels = {ELEMENT_ENTRIES, .shortcuts = shortcuts};
#else
typedef int rsd_no_avx512_elements;
#endif
