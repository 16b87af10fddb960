/*
 * The part of runs.h that packs, unpacks and crosses 4-bit elements. A run is taken in pieces of a
 * constant length, which the compiler vectorizes. With HAS_NIBBLE_PIECES, the including file has
 * the long and the short ones, as unpack_long_piece, pack_short_piece and so on.
 */
#include <stdatomic.h>

enum {
    LONG_PIECE = 64, /* elements */
    SHORT_PIECE = 16,
    LEAST_PIECE = 8,
    TINY_PIECE = 4
};

TARGET RSD_INLINE char nibble_at(const uint8_t *packed, int64_t at)
{
    return (char)(packed[at >> 1] >> (at & 1) * 4 & 15);
}

/* An odd piece starts in the high half of its first byte. */
TARGET RSD_INLINE void unpack_piece(char *restrict out, const uint8_t *restrict in, int piece,
                                    bool is_odd)
{
#ifdef HAS_NIBBLE_PIECES
    if (piece == LONG_PIECE) {
        unpack_long_piece(out, in, is_odd);
        return;
    }
    if (piece == SHORT_PIECE) {
        unpack_short_piece(out, in, is_odd);
        return;
    }
#endif
    ROLLED
    for (int i = 0; i < piece / 2; i++) {
        const uint16_t first = is_odd ? in[i] >> 4 : in[i];
        const uint16_t second = is_odd ? in[i + 1] : in[i] >> 4;
        const uint16_t pair = (uint16_t)(first << FIRST_BYTE | second << SECOND_BYTE) & 0x0F0F;
        memcpy(out + 2 * i, &pair, sizeof pair);
    }
}

TARGET RSD_INLINE void unpack_pieces(char *out, const uint8_t *packed, int64_t first, int64_t count,
                                     int piece, bool is_odd)
{
    const uint8_t *in = packed + (first >> 1);
    const int64_t last = (count - piece) >> 1;
    ROLLED
    for (int64_t at = 0; at < last; at += piece / 2)
        unpack_piece(out + 2 * at, in + at, piece, is_odd);
    unpack_piece(out + 2 * last, in + last, piece, is_odd);
    if (count % 2 != 0)
        out[count - 1] = nibble_at(packed, first + count - 1);
}

TARGET RSD_INLINE void unpack_run(char *out, const uint8_t *packed, int64_t first, int64_t count)
{
    if (count >= LONG_PIECE && first % 2 == 0) {
        unpack_pieces(out, packed, first, count, LONG_PIECE, false);
    } else if (count >= LONG_PIECE) {
        unpack_pieces(out, packed, first, count, LONG_PIECE, true);
    } else if (count >= SHORT_PIECE && first % 2 == 0) {
        unpack_pieces(out, packed, first, count, SHORT_PIECE, false);
    } else if (count >= SHORT_PIECE) {
        unpack_pieces(out, packed, first, count, SHORT_PIECE, true);
    } else if (count >= LEAST_PIECE && first % 2 == 0) {
        unpack_pieces(out, packed, first, count, LEAST_PIECE, false);
    } else {
        ROLLED
        for (int64_t i = 0; i < count; i++)
            out[i] = nibble_at(packed, first + i);
    }
}

/*
 * Runs of under a piece that land side by side take a whole one each, and the next ones overwrite
 * its excess. The last few would reach past the span, so it returns how many it unpacked.
 */
TARGET RSD_INLINE int64_t unpack_joined_runs(char *out, const uint8_t *packed, int64_t first,
                                             const int64_t n[RSD_MOVE_LOOPS],
                                             const rsd_move_args *move)
{
    const int64_t length = n[0], in_step = move->in_step[1];
    if (length >= SHORT_PIECE || move->out_step[1] != length || in_step < length)
        return 0;
    const int64_t count = rsd_max(n[1] - SHORT_PIECE / (int)length - 1, 0);
    ROLLED
    for (int64_t j = 0; j < count; j++, first += in_step) {
        if (first % 2 == 0)
            unpack_piece(out + j * length, packed + (first >> 1), SHORT_PIECE, false);
        else
            unpack_piece(out + j * length, packed + (first >> 1), SHORT_PIECE, true);
    }
    return count;
}

/* The rows lie at `rows`, or evenly apart if that is a constant NULL. */
TARGET RSD_INLINE void unpack_rows(char *out, const char *in, int64_t first,
                                   const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                   rsd_prefetcher *prefetcher, const int64_t *rows, int64_t length)
{
    const int64_t count = n[1], in_step = move->in_step[1], out_step = move->out_step[1];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const int64_t from = first + k * move->in_step[2];
        const int64_t done = rows ? 0 : unpack_joined_runs(to, (const uint8_t *)in, from, n, move);
        for (int64_t j = done; j < count; j++)
            unpack_run(to + j * out_step, (const uint8_t *)in,
                       from + (rows ? rows[j] : j * in_step), length);
        rsd_pace_all(prefetcher, &owed, count * length);
    }
}

/* The longest piece that the runs have, if all are whole bytes at the packed end; or else 0. */
RSD_INLINE int common_piece(int64_t first, const int64_t n[RSD_MOVE_LOOPS], const int64_t *steps)
{
    if ((first | n[0] | steps[1] | steps[2]) % 2 != 0)
        return 0;
    return n[0] >= LONG_PIECE    ? LONG_PIECE
           : n[0] >= SHORT_PIECE ? SHORT_PIECE
           : n[0] >= TINY_PIECE  ? TINY_PIECE
                                 : 0;
}

TARGET RSD_INLINE void pack_piece(char *restrict out, const char *restrict in, int piece)
{
#ifdef HAS_NIBBLE_PIECES
    if (piece == LONG_PIECE) {
        pack_long_piece(out, in);
        return;
    }
    if (piece == SHORT_PIECE) {
        pack_short_piece(out, in);
        return;
    }
#endif
    ROLLED
    for (int i = 0; i < piece / 2; i++) {
        uint16_t pair;
        memcpy(&pair, in + 2 * i, sizeof pair);
        pair &= 0x0F0F;
        out[i] = (char)(uint16_t)(FIRST_BYTE == 0 ? pair | pair >> 4 : pair >> 8 | pair << 4);
    }
}

TARGET RSD_INLINE void move_piece(char *out, const char *in, int64_t at, int piece, bool packs)
{
    if (packs)
        pack_piece(out + (at >> 1), in + at, piece);
    else
        unpack_piece(out + at, (const uint8_t *)in + (at >> 1), piece, false);
}

/* Such runs need no choice of their own. A run's last piece steps back over the one before. */
TARGET RSD_INLINE void move_whole_bytes(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                        const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                        int piece, bool packs)
{
    const int in_shift = !packs, out_shift = packs;
    const int64_t last = n[0] - piece, count = n[1];
    const int64_t in_step = move->in_step[1] / (1 << in_shift),
                  out_step = move->out_step[1] / (1 << out_shift);
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2] / (1 << out_shift);
        const char *from = in + k * move->in_step[2] / (1 << in_shift);
        ROLLED
        for (int64_t j = 0; j < count; j++) {
            ROLLED
            for (int64_t at = 0; at < last; at += piece)
                move_piece(to + j * out_step, from + j * in_step, at, piece, packs);
            move_piece(to + j * out_step, from + j * in_step, last, piece, packs);
        }
        rsd_pace_all(prefetcher, &owed, count * n[0]);
    }
}

TARGET static void unpack(char *out, const char *in, int64_t first, const int64_t n[RSD_MOVE_LOOPS],
                          const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    const int piece = common_piece(first, n, move->in_step);
    if (piece == LONG_PIECE)
        move_whole_bytes(out, in + first / 2, n, move, prefetcher, LONG_PIECE, false);
    else if (piece == SHORT_PIECE)
        move_whole_bytes(out, in + first / 2, n, move, prefetcher, SHORT_PIECE, false);
    else
        unpack_rows(out, in, first, n, move, prefetcher, NULL, n[0]);
}

TARGET static void gather_nibbles(char *out, const char *in, int64_t first,
                                  const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                  rsd_prefetcher *prefetcher)
{
    if (n[0] == 1)
        unpack_rows(out, in, first, n, move, prefetcher, move->rows, 1);
    else
        unpack_rows(out, in, first, n, move, prefetcher, move->rows, n[0]);
}

/* If the byte is shared, its other half may be another thread's at this very moment. */
TARGET RSD_INLINE void store_nibble(char *packed, int64_t at, char value, bool is_shared)
{
    _Atomic uint8_t *byte = (_Atomic uint8_t *)(packed + (at >> 1));
    const int shift = (int)(at & 1) * 4;
    const uint8_t old = atomic_load_explicit(byte, memory_order_relaxed);
    const uint8_t change = (uint8_t)(((old >> shift ^ value) & 15) << shift);
    if (is_shared)
        atomic_fetch_xor_explicit(byte, change, memory_order_relaxed);
    else
        atomic_store_explicit(byte, old ^ change, memory_order_relaxed);
}

TARGET RSD_INLINE void pack_pairs(char *out, const char *in, int64_t pairs)
{
    if (pairs >= LONG_PIECE / 2) {
        const int64_t last = pairs - LONG_PIECE / 2;
        ROLLED
        for (int64_t at = 0; at < last; at += LONG_PIECE / 2)
            pack_piece(out + at, in + 2 * at, LONG_PIECE);
        pack_piece(out + last, in + 2 * last, LONG_PIECE);
    } else if (pairs >= SHORT_PIECE / 2) {
        FOR_PIECES (at, SHORT_PIECE / 2, pairs)
            pack_piece(out + at, in + 2 * at, SHORT_PIECE);
    } else {
        ROLLED
        for (int64_t at = 0; at < pairs; at++)
            pack_piece(out + at, in + 2 * at, 2);
    }
}

TARGET RSD_INLINE void pack_rows(char *out, const char *in, int64_t first,
                                 const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                 rsd_prefetcher *prefetcher, bool is_shared)
{
    const int64_t length = n[0], count = n[1];
    const int64_t in_step = move->in_step[1], out_step = move->out_step[1];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        const char *from = in + k * move->in_step[2];
        const int64_t to = first + k * move->out_step[2];
        for (int64_t j = 0; j < count; j++) {
            const int64_t start = to + j * out_step, head = start & 1;
            pack_pairs(out + ((start + 1) >> 1), from + j * in_step + head, (length - head) >> 1);
        }

        /* An atomic change waits for its line, so the halves come after all the other stores. */
        const bool has_halves = ((to | length | (count > 1 ? out_step : 0)) & 1) != 0;
        for (int64_t j = 0; has_halves && j < count; j++) {
            const int64_t start = to + j * out_step, last = start + length - 1;
            if (start % 2 != 0)
                store_nibble(out, start, from[j * in_step], is_shared);
            if (last % 2 == 0)
                store_nibble(out, last, from[j * in_step + length - 1], is_shared);
        }
        rsd_pace_all(prefetcher, &owed, count * length);
    }
}

TARGET RSD_APART static void pack_any(char *out, const char *in, int64_t first,
                                      const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                      rsd_prefetcher *prefetcher, bool is_shared)
{
    const int piece = common_piece(first, n, move->out_step);
    if (piece == LONG_PIECE)
        move_whole_bytes(out + first / 2, in, n, move, prefetcher, LONG_PIECE, true);
    else if (piece == SHORT_PIECE)
        move_whole_bytes(out + first / 2, in, n, move, prefetcher, SHORT_PIECE, true);
    else if (piece == TINY_PIECE)
        move_whole_bytes(out + first / 2, in, n, move, prefetcher, TINY_PIECE, true);
    else
        pack_rows(out, in, first, n, move, prefetcher, is_shared);
}

TARGET static void pack(char *out, const char *in, int64_t first, const int64_t n[RSD_MOVE_LOOPS],
                        const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    pack_any(out, in, first, n, move, prefetcher, true);
}

TARGET static void pack_alone(char *out, const char *in, int64_t first,
                              const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                              rsd_prefetcher *prefetcher)
{
    pack_any(out, in, first, n, move, prefetcher, false);
}

/* The high halves of one row's bytes change places with the low halves of the other's. */
TARGET RSD_INLINE void cross_piece(char *out, char *other_out, const char *in, const char *other_in,
                                   int piece)
{
    /* With all loads before the stores, the compiler need not test for overlap. */
    uint64_t a[RSD_LINE / 8] = {0}, b[RSD_LINE / 8] = {0};
    copy_exactly((char *)a, in, piece);
    copy_exactly((char *)b, other_in, piece);
    ROLLED
    for (int i = 0; i < (piece + 7) / 8; i++) {
        const uint64_t change = (a[i] >> 4 ^ b[i]) & UINT64_C(0x0F0F0F0F0F0F0F0F);
        a[i] ^= change << 4;
        b[i] ^= change;
    }
    copy_exactly(out, (const char *)a, piece);
    copy_exactly(other_out, (const char *)b, piece);
}

TARGET RSD_INLINE void cross_rows(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                  const rsd_move_args *move, rsd_prefetcher *prefetcher, int piece)
{
    const int64_t size = n[0], in_partner = move->in_partner, out_partner = move->out_partner;
    const int64_t in_step = move->in_step[1], out_step = move->out_step[1];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        ROLLED
        for (int64_t left = n[1]; left > 0; left--, to += out_step, from += in_step) {
            FOR_PIECES (at, piece, size)
                cross_piece(to + at, to + at + out_partner, from + at, from + at + in_partner,
                            piece);
            rsd_pace_all(prefetcher, &owed, 2 * size);
        }
    }
}

TARGET static void cross(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                         const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    if (n[0] >= RSD_LINE)
        cross_rows(out, in, n, move, prefetcher, RSD_LINE);
    else if (SHARES_SHORT_RUNS)
        rsd_portable_kernels.cross(out, in, n, move, prefetcher);
    else if (n[0] >= RSD_LANE)
        cross_rows(out, in, n, move, prefetcher, RSD_LANE);
    else
        cross_rows(out, in, n, move, prefetcher, 1);
}

#define NIBBLE_ENTRIES                                                                             \
    .pack = pack, .pack_alone = pack_alone, .unpack = unpack, .gather_nibbles = gather_nibbles,    \
    .cross = cross
