/*
 * Weaves of any number of strands, by permutes that take words from two vectors. A group is half a
 * vector of each strand, and the two halves of the vectors hold a group each.
 * schedule/moves/weave.c says how the rounds work.
 */

enum {
    HALF = sizeof(vec) / 2
};

TARGET RSD_INLINE void permute_round(vec *v, const vec *picks, int strands, bool parts)
{
    vec next[RSD_MOST_STRANDS];
    UNROLLED
    for (int i = 0; i < strands; i++) {
        const int first = parts ? i / 2 : 2 * i % strands;
        const int second = parts ? (strands + i) / 2 : (2 * i + 1) % strands;
        const int pick = parts ? i % 2 : 2 * i / strands + (2 * i + 1) / strands;
        next[i] = _mm512_permutex2var_epi16(v[first], picks[pick], v[second]);
    }
    UNROLLED
    for (int i = 0; i < strands; i++)
        v[i] = next[i];
}

/* Halves go in pairs, since a store costs more than a shuffle. */
TARGET RSD_INLINE void store_group(char *out, const vec *v, int strands, bool is_high)
{
    UNROLLED
    for (int s = 0; s < strands - 1; s += 2)
        v_store(out + s * HALF, is_high ? _mm512_shuffle_i32x4(v[s], v[s + 1], 0xEE)
                                        : _mm512_shuffle_i32x4(v[s], v[s + 1], 0x44));
    const int last = strands - 1;
    if (strands % 2 != 0)
        STORE_256(out + last * HALF, is_high ? _mm512_extracti64x4_epi64(v[last], 1)
                                             : _mm512_castsi512_si256(v[last]));
}

TARGET RSD_INLINE void permute_piece(char *out, const char *in, const rsd_weave *program,
                                     const vec *picks, int64_t at, int strands, bool parts)
{
    /* Only the last piece, which steps back, may start within a group. */
    const int64_t within = (at & (HALF - 1)) * strands;
    const int64_t *groups = program->groups + (uint64_t)at / HALF, *offsets = program->strands;
    const int64_t low = groups[0] + within, high = groups[1] + within;
    vec v[RSD_MOST_STRANDS];
    KEEP_WHOLE(offsets);
    UNROLLED
    for (int s = 0; s < strands; s++) {
        v[s] = parts ? _mm512_inserti64x4(_mm512_castsi256_si512(LOAD_256(in + low + s * HALF)),
                                          LOAD_256(in + high + s * HALF), 1)
                     : v_load(in + at + offsets[s]);
    }
    if (program->width == 2)
        permute_round(v, picks, strands, parts);
    UNROLLED
    for (int round = 0; round < 3; round++)
        permute_round(v, picks, strands, parts);
    if (!parts) {
        store_group(out + low, v, strands, false);
        store_group(out + high, v, strands, true);
        return;
    }
    UNROLLED
    for (int s = 0; s < strands; s++)
        v_store(out + at + offsets[s], v[s]);
}

TARGET RSD_INLINE void permute_strands(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                       const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                       int strands, bool parts)
{
    const rsd_weave *program = move->weave;
    const vec picks[] = {v_load(program->picks[0]), v_load(program->picks[1]),
                         v_load(program->picks[2])};
    const int64_t size = n[0];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        for (int64_t j = 0; j < n[1]; j++) {
            char *to = out + j * move->out_step[1] + k * move->out_step[2];
            const char *from = in + j * move->in_step[1] + k * move->in_step[2];
            FOR_PIECES (at, (int)sizeof(vec), size) {
                if (SELDOM(prefetcher->rate != 0))
                    owed = rsd_pace_apart(prefetcher, owed, strands * (int)sizeof(vec));
                permute_piece(to, from, program, picks, at, strands, parts);
            }
        }
    }
}

#define PERMUTED_SIZES(X) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14)

#define permuting_together(...) permute_strands(__VA_ARGS__, false)
#define permuting_apart(...) permute_strands(__VA_ARGS__, true)
#define DEFINE_PERMUTING(strands)                                                                  \
    DEFINE_MOVE_KERNEL(permuting_together, strands) DEFINE_MOVE_KERNEL(permuting_apart, strands)
PERMUTED_SIZES(DEFINE_PERMUTING)

#define PERMUTING_ENTRY(strands)                                                                   \
    [strands] = {permuting_together_##strands, permuting_apart_##strands},
#define PERMUTING_ENTRIES .weave_by_permutes = {PERMUTED_SIZES(PERMUTING_ENTRY)}
