/* The pieces of generic/nibbles.h, in half the compiler's instructions. */
#define HAS_NIBBLE_PIECES

TARGET RSD_INLINE void unpack_short_piece(char *out, const uint8_t *in, bool is_odd)
{
    const __m128i low = _mm_loadl_epi64((const void *)(in + is_odd));
    const __m128i high = _mm_srli_epi16(_mm_loadl_epi64((const void *)in), 4);
    const __m128i pairs = is_odd ? _mm_unpacklo_epi8(high, low) : _mm_unpacklo_epi8(low, high);
    STORE_128(out, _mm_and_si128(pairs, _mm_set1_epi8(15)));
}

TARGET RSD_INLINE void pack_short_piece(char *out, const char *in)
{
    const __m128i codes = _mm_and_si128(LOAD_128(in), _mm_set1_epi8(15));
    const __m128i pairs = _mm_maddubs_epi16(codes, _mm_set1_epi16(0x1001));
    _mm_storel_epi64((void *)out, _mm_packus_epi16(pairs, pairs));
}

#if LANES == 4
TARGET RSD_INLINE void unpack_long_piece(char *out, const uint8_t *in, bool is_odd)
{
    const vec bytes = _mm512_cvtepu8_epi16(LOAD_256(in));
    const vec first = is_odd ? _mm512_srli_epi16(bytes, 4) : bytes;
    const vec second = is_odd ? _mm512_slli_epi16(_mm512_cvtepu8_epi16(LOAD_256(in + 1)), 8)
                              : _mm512_slli_epi16(bytes, 4);
    v_store(out, _mm512_and_si512(v_or(first, second), _mm512_set1_epi8(15)));
}

TARGET RSD_INLINE void pack_long_piece(char *out, const char *in)
{
    const vec pairs = v_load(in);
    STORE_256(out, _mm512_cvtepi16_epi8(
                       v_select(_mm512_set1_epi16(15), pairs, _mm512_srli_epi16(pairs, 4))));
}
#else
TARGET RSD_INLINE void unpack_long_piece(char *out, const uint8_t *in, bool is_odd)
{
    /* Zipping works within lanes, so the second quarter of the bytes changes with the third. */
    const __m256i bytes = _mm256_permute4x64_epi64(LOAD_256(in), 0xD8);
    const __m256i next = is_odd ? _mm256_permute4x64_epi64(LOAD_256(in + 1), 0xD8) : bytes;
    const __m256i mask = _mm256_set1_epi8(15);
    const __m256i high = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), mask);
    const __m256i low = _mm256_and_si256(next, mask);
    const __m256i first = is_odd ? high : low, second = is_odd ? low : high;
    STORE_256(out, _mm256_unpacklo_epi8(first, second));
    STORE_256(out + 32, _mm256_unpackhi_epi8(first, second));
}

TARGET RSD_INLINE void pack_long_piece(char *out, const char *in)
{
    const __m256i mask = _mm256_set1_epi8(15), weights = _mm256_set1_epi16(0x1001);
    const __m256i a = _mm256_maddubs_epi16(_mm256_and_si256(LOAD_256(in), mask), weights);
    const __m256i b = _mm256_maddubs_epi16(_mm256_and_si256(LOAD_256(in + 32), mask), weights);
    STORE_256(out, _mm256_permute4x64_epi64(_mm256_packus_epi16(a, b), 0xD8));
}
#endif
