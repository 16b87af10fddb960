/* The element kernels for AVX2. */
#ifdef __x86_64__
#include "kernels/x86/avx2.h"

typedef __m256 floats;

#define V(name) _mm256_##name
#define f_bits _mm256_castps_si256
#define f_of_bits _mm256_castsi256_ps
#define v_and _mm256_and_si256
#define v_load_half LOAD_128
#define v_order_halves(v) _mm256_permute4x64_epi64(v, 0xD8)
#define v_join(low, high) _mm256_set_m128i(high, low)
#define v_low_half _mm256_castsi256_si128
#define v_high_half(v) _mm256_extracti128_si256(v, 1)
#define v_shift_words_down(v, by) _mm256_sra_epi16(v, _mm_cvtsi32_si128(by))
#define is_number(x) _mm256_cmp_ps(x, x, _CMP_ORD_Q)
#define v_unless_nan(v, x, otherwise)                                                              \
    f_bits(_mm256_blendv_ps(f_of_bits(otherwise), f_of_bits(v), is_number(x)))
#define v_invert_where_at_least(v, x, least)                                                       \
    _mm256_xor_si256(v, f_bits(_mm256_cmp_ps(x, least, _CMP_GE_OQ)))
#define v_any_equal(a, b) _mm256_movemask_epi8(_mm256_cmpeq_epi32(a, b))
#define v_where_negative(bytes, v) v_and(_mm256_cmpgt_epi8(_mm256_setzero_si256(), bytes), v)
#define v_zero_where_bytes_equal(v, a, b) _mm256_andnot_si256(_mm256_cmpeq_epi8(a, b), v)
#define v_or_where_words_equal(v, bits, a, b) v_or(v, v_and(_mm256_cmpeq_epi16(a, b), bits))

/* For the shortcuts. The halves are those of the first two lanes, repeated in every lane. */
#define v_bytes_equal _mm256_cmpeq_epi8
#define v_order_for_zip(v) _mm256_permute4x64_epi64(v, 0xD8)
#define v_first_halves(v) _mm256_permute4x64_epi64(v, 0x88)
#define v_second_halves(v) _mm256_permute4x64_epi64(v, 0xDD)
#define v_sixteen_halves(first, last) v_join(f_halves(first), f_halves(last))

TARGET RSD_INLINE floats f_round_whole(floats x)
{
    return _mm256_and_ps(is_number(x), _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT));
}

/* NaN gives 0. */
TARGET RSD_INLINE __m128i d_truncate_numbers(__m256d x)
{
    return _mm256_cvttpd_epi32(_mm256_and_pd(_mm256_cmp_pd(x, x, _CMP_ORD_Q), x));
}

TARGET RSD_INLINE bool f_any_nan(floats a, floats b, floats c, floats d)
{
    return _mm256_movemask_ps(
        _mm256_or_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q), _mm256_cmp_ps(c, d, _CMP_UNORD_Q)));
}

TARGET RSD_INLINE vec v_order_packed(vec v)
{
    return _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* There are too few registers to hold a table. */
#define holds_width(width) ((width) <= 4)

typedef struct held_table {
    const char *entries;
    char planes[2][RSD_TABLE_ENTRIES]; /* the low and the high bytes of entries that have two */
} held_table;

TARGET RSD_INLINE held_table hold_table(const char *table, int width)
{
    held_table held;
    held.entries = table;
    for (int i = 0; width == 2 && i < RSD_TABLE_ENTRIES; i++) {
        held.planes[0][i] = table[2 * i];
        held.planes[1][i] = table[2 * i + 1];
    }
    return held;
}

/* A shuffle picks among 16 entries, and gives 0 for a code's top bit. So two serve both halves. */
TARGET RSD_INLINE vec pick_by_ends(vec codes, const char *entries)
{
    const vec flipped = _mm256_xor_si256(codes, _mm256_set1_epi8(-128));
    return v_or(v_shuffle(v_repeat_lane(entries), codes),
                v_shuffle(v_repeat_lane(entries + 128), flipped));
}

/* The three bits between choose among eight such results, by halves. */
TARGET RSD_INLINE vec look_up_bytes(vec codes, const char *table)
{
    vec picks[8];
    UNROLLED
    for (int i = 0; i < 8; i++)
        picks[i] = pick_by_ends(codes, table + i * RSD_LANE);
    UNROLLED
    for (int bit = 0; bit < 3; bit++) {
        const vec chooser = _mm256_slli_epi16(codes, 3 - bit);
        UNROLLED
        for (int i = 0; i < 4 >> bit; i++)
            picks[i] = _mm256_blendv_epi8(picks[2 * i], picks[2 * i + 1], chooser);
    }
    return picks[0];
}

TARGET RSD_INLINE void look_up_pairs(char *out, vec codes, const held_table *table)
{
    codes = v_order_for_zip(codes);
    const vec low = look_up_bytes(codes, table->planes[0]),
              high = look_up_bytes(codes, table->planes[1]);
    v_store(out, v_zip_low(low, high, 1));
    v_store(out + sizeof(vec), v_zip_high(low, high, 1));
}

TARGET RSD_INLINE vec repeat_entry(const char *table, char code)
{
    int32_t entry;
    memcpy(&entry, table + (uint8_t)code * sizeof entry, sizeof entry);
    return _mm256_set1_epi32(entry);
}

TARGET RSD_INLINE vec four_entries(const char *table, const char *codes)
{
    const vec low =
        _mm256_blend_epi32(repeat_entry(table, codes[0]), repeat_entry(table, codes[1]), 0xAA);
    const vec high =
        _mm256_blend_epi32(repeat_entry(table, codes[2]), repeat_entry(table, codes[3]), 0xAA);
    return _mm256_blend_epi32(low, high, 0xCC);
}

/* Blending loaded entries is faster than a gather, and than storing them one by one. */
TARGET RSD_INLINE void look_up_held(char *out, const char *in, const held_table *table, int width)
{
    if (width <= 2) {
        UNROLLED
        for (int i = 0; i < RSD_BATCH; i += (int)sizeof(vec)) {
            if (width == 1)
                v_store(out + i, look_up_bytes(v_load(in + i), table->entries));
            else
                look_up_pairs(out + 2 * i, v_load(in + i), table);
        }
        return;
    }
    UNROLLED
    for (int i = 0; i < RSD_BATCH; i += 8)
        v_store(out + i * width,
                _mm256_blend_epi32(four_entries(table->entries, in + i),
                                   four_entries(table->entries, in + i + 4), 0xF0));
}

#include "kernels/x86/casts.h"

#include "kernels/x86/avx2_widening.h"

/* The compiler's own narrowing crosses lanes at every step, and takes three times the shuffles. */
#define HAS_NARROWING

TARGET RSD_INLINE void narrow_from32(char *out, const uint32_t *wide, size_t width)
{
    vec v[4];
    FOR_VECTORS (i, 4)
        v[i] = v_and(v_load(wide + i * FLOATS), v_ints(width == 1 ? UINT8_MAX : UINT16_MAX));
    if (width == 1) {
        v_store(out, v_order_packed(pack_unsigned(v)));
        return;
    }
    FOR_VECTORS (i, 2)
        v_store(nth(out, i), v_order_for_zip(_mm256_packus_epi32(v[2 * i], v[2 * i + 1])));
}

TARGET RSD_INLINE void narrow_from64(char *out, const uint64_t *wide, size_t width)
{
    _Alignas(RSD_LINE) uint32_t words[GROUP];
    FOR_VECTORS (i, 4) {
        const uint64_t *pair = wide + i * FLOATS;
        const floats even = _mm256_shuffle_ps(f_load(pair), f_load(pair + FLOATS / 2), 0x88);
        v_store(nth(width == sizeof *words ? out : (char *)words, i),
                v_order_for_zip(f_bits(even)));
    }
    if (width < sizeof *words)
        narrow_from32(out, words, width);
}

#include "kernels/generic/elements.h"

#include "kernels/x86/avx2_staircase.h"
#include "kernels/x86/shortcuts.h"

const rsd_element_kernels rsd_avx2_element_kernels = {ELEMENT_ENTRIES, .shortcuts = shortcuts};
#else
typedef int rsd_no_avx2_elements;
#endif
