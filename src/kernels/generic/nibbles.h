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

/* Runs of one length that all start in the same half of a byte, so that one choice serves them. */
typedef struct like_runs {
    int64_t length, count;     /* elements in each, and runs */
    int64_t out_step, in_step; /* in bytes */
} like_runs;

/* A run's last piece steps back over the one before. */
TARGET RSD_INLINE void unpack_pieces(char *out, const uint8_t *in, like_runs runs, int piece,
                                     bool is_odd)
{
    const int64_t last = (runs.length - piece) >> 1;
    ROLLED
    for (int64_t j = 0; j < runs.count; j++) {
        char *to = out + j * runs.out_step;
        const uint8_t *from = in + j * runs.in_step;
        ROLLED
        for (int64_t at = 0; at < last; at += piece / 2)
            unpack_piece(to + 2 * at, from + at, piece, is_odd);
        unpack_piece(to + 2 * last, from + last, piece, is_odd);
        if (runs.length % 2 != 0)
            to[runs.length - 1] = nibble_at(from, runs.length - 1 + is_odd);
    }
}

TARGET RSD_INLINE void unpack_runs(char *out, const uint8_t *packed, int64_t first, like_runs runs)
{
    const uint8_t *in = packed + (first >> 1);
    const bool is_odd = first % 2 != 0;
    if (runs.length >= LONG_PIECE && !is_odd) {
        unpack_pieces(out, in, runs, LONG_PIECE, false);
    } else if (runs.length >= LONG_PIECE) {
        unpack_pieces(out, in, runs, LONG_PIECE, true);
    } else if (runs.length >= SHORT_PIECE && !is_odd) {
        unpack_pieces(out, in, runs, SHORT_PIECE, false);
    } else if (runs.length >= SHORT_PIECE) {
        unpack_pieces(out, in, runs, SHORT_PIECE, true);
    } else if (runs.length >= LEAST_PIECE && !is_odd) {
        unpack_pieces(out, in, runs, LEAST_PIECE, false);
    } else {
        ROLLED
        for (int64_t i = 0; i < runs.length; i++) {
            ROLLED
            for (int64_t j = 0; j < runs.count; j++)
                out[j * runs.out_step + i] = nibble_at(in + j * runs.in_step, i + is_odd);
        }
    }
}

/* With an odd step, runs start in the two halves by turns, and so are of two kinds. */
RSD_INLINE int64_t count_kinds(int64_t packed_step, int64_t count)
{
    return rsd_min(1 + (packed_step & 1), count);
}

RSD_INLINE int64_t runs_of_kind(int64_t kind, int64_t kinds, int64_t count)
{
    return kinds == 1 ? count : (count + 1 - kind) >> 1;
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

TARGET static void unpack(char *out, const char *in, int64_t first, const int64_t n[RSD_MOVE_LOOPS],
                          const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    const uint8_t *packed = (const uint8_t *)in;
    const int64_t in_step = move->in_step[1], out_step = move->out_step[1];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const int64_t from = first + k * move->in_step[2];
        const int64_t done = unpack_joined_runs(to, packed, from, n, move);
        const int64_t kinds = count_kinds(in_step, n[1] - done);
        ROLLED
        for (int64_t kind = 0; kind < kinds; kind++) {
            const like_runs runs = {n[0], runs_of_kind(kind, kinds, n[1] - done), kinds * out_step,
                                    kinds * in_step / 2};
            unpack_runs(to + (done + kind) * out_step, packed, from + (done + kind) * in_step,
                        runs);
        }
        rsd_pace_all(prefetcher, &owed, n[1] * n[0]);
    }
}

TARGET RSD_INLINE void unpack_picked(char *out, const char *in, int64_t first,
                                     const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                     rsd_prefetcher *prefetcher, int64_t length)
{
    const int64_t count = n[1], out_step = move->out_step[1], *rows = move->rows;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const int64_t from = first + k * move->in_step[2];
        for (int64_t j = 0; j < count; j++)
            unpack_runs(to + j * out_step, (const uint8_t *)in, from + rows[j],
                        (like_runs){length, 1, 0, 0});
        rsd_pace_all(prefetcher, &owed, count * length);
    }
}

TARGET static void gather_nibbles(char *out, const char *in, int64_t first,
                                  const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                  rsd_prefetcher *prefetcher)
{
    if (n[0] == 1)
        unpack_picked(out, in, first, n, move, prefetcher, 1);
    else
        unpack_picked(out, in, first, n, move, prefetcher, n[0]);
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

TARGET RSD_INLINE void pack_pieces(char *out, const char *in, like_runs runs, int piece)
{
    const int64_t last = (runs.length - piece) >> 1;
    ROLLED
    for (int64_t j = 0; j < runs.count; j++) {
        char *to = out + j * runs.out_step;
        const char *from = in + j * runs.in_step;
        ROLLED
        for (int64_t at = 0; at < last; at += piece / 2)
            pack_piece(to + at, from + 2 * at, piece);
        pack_piece(to + last, from + 2 * last, piece);
    }
}

/* The runs start on a byte. An odd element at the end of each is left out. */
TARGET RSD_INLINE void pack_runs(char *out, const char *in, like_runs runs)
{
    if (runs.length >= LONG_PIECE)
        pack_pieces(out, in, runs, LONG_PIECE);
    else if (runs.length >= SHORT_PIECE)
        pack_pieces(out, in, runs, SHORT_PIECE);
    else if (runs.length >= TINY_PIECE)
        pack_pieces(out, in, runs, TINY_PIECE);
    else if (runs.length >= 2)
        pack_pieces(out, in, runs, 2);
}

/* One element of each run. Another thread may be writing the other half of a shared byte. */
TARGET RSD_INLINE void pack_halves(char *packed, int64_t at, const char *in, like_runs runs,
                                   bool is_shared)
{
    const int shift = (int)(at & 1) * 4;
    ROLLED
    for (int64_t j = 0; j < runs.count; j++) {
        _Atomic uint8_t *byte = (_Atomic uint8_t *)(packed + (at >> 1) + j * runs.out_step);
        const uint8_t old = atomic_load_explicit(byte, memory_order_relaxed);
        const uint8_t change = (uint8_t)(((old >> shift ^ in[j * runs.in_step]) & 15) << shift);
        if (is_shared)
            atomic_fetch_xor_explicit(byte, change, memory_order_relaxed);
        else
            atomic_store_explicit(byte, old ^ change, memory_order_relaxed);
    }
}

TARGET RSD_APART static void pack_any(char *out, const char *in, int64_t first,
                                      const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                      rsd_prefetcher *prefetcher, bool is_shared)
{
    const int64_t in_step = move->in_step[1], out_step = move->out_step[1];
    const int64_t kinds = count_kinds(out_step, n[1]);
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        ROLLED
        for (int64_t kind = 0; kind < kinds; kind++) {
            const char *from = in + k * move->in_step[2] + kind * in_step;
            const int64_t start = first + k * move->out_step[2] + kind * out_step, head = start & 1;
            const like_runs runs = {n[0] - head, runs_of_kind(kind, kinds, n[1]),
                                    kinds * out_step / 2, kinds * in_step};
            pack_runs(out + ((start + 1) >> 1), from + head, runs);

            /* An atomic change waits for its line, so the halves come after the runs' bytes. */
            if (head != 0)
                pack_halves(out, start, from, runs, is_shared);
            if (runs.length % 2 != 0)
                pack_halves(out, start + n[0] - 1, from + n[0] - 1, runs, is_shared);
        }
        rsd_pace_all(prefetcher, &owed, n[1] * n[0]);
    }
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
