/*
 * For each instruction set: move kernels of contiguous runs. The including file defines TARGET, the
 * type `vec`, v_load, v_store, v_store_nontemporal, v_repeat64, and copy_exactly for sizes that are
 * powers of two up to a line.
 */
#include <string.h>

/*
 * Wide vectors do nothing for runs under 32 bytes, so their sets leave those to the portable code.
 */
#if defined(LANES) && LANES > 1
#define SHARES_SHORT_RUNS true
#else
#define SHARES_SHORT_RUNS false
#endif

/* A whole aligned line, past the cache where the instruction set can. */
TARGET RSD_INLINE void store_line(char *out, const char *in)
{
    UNROLLED
    for (int i = 0; i < RSD_LINE; i += (int)sizeof(vec))
        v_store_nontemporal(out + i, v_load(in + i));
}

/* A run of at least a line. `prefetcher` is a constant NULL where it has nothing to ask for. */
TARGET RSD_INLINE void copy_long(char *out, const char *in, int64_t size,
                                 rsd_prefetcher *prefetcher, int64_t *owed)
{
    /* A store that straddles two vectors' places costs twice, so a long run aligns its stores. */
    int64_t at = size >= RSD_PACE ? (int64_t)(-(uintptr_t)out % sizeof(vec)) : 0;
    if (at > 0)
        v_store(out, v_load(in));
    for (; at + RSD_PACE <= size; at += RSD_PACE) {
        if (prefetcher)
            rsd_prefetch_round(prefetcher);
        UNROLLED
        for (int line = 0; line < RSD_PACE; line += RSD_LINE)
            copy_exactly(out + at + line, in + at + line, RSD_LINE);
    }
    if (at == size)
        return;
    if (prefetcher)
        rsd_pace(prefetcher, owed, size - at);
    UNROLLED
    for (int line = 0; line < RSD_PACE - RSD_LINE; line += RSD_LINE) {
        if (at + line < size - RSD_LINE)
            copy_exactly(out + at + line, in + at + line, RSD_LINE);
    }
    copy_exactly(out + size - RSD_LINE, in + size - RSD_LINE, RSD_LINE);
}

TARGET RSD_INLINE void copy_long_runs(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                      const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    const int64_t size = n[0], count = n[1];
    const int64_t in_step = move->in_step[1], out_step = move->out_step[1];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        for (int64_t j = 0; j < count; j++)
            copy_long(to + j * out_step, from + j * in_step, size, prefetcher, &owed);
    }
}

TARGET RSD_INLINE void copy_run(char *out, const char *in, int64_t size, int piece, bool exact)
{
    copy_exactly(out, in, piece);
    if (!exact)
        copy_exactly(out + size - piece, in + size - piece, piece);
}

/* `piece` is a constant power of two. A run of up to twice that is two moves that overlap. */
TARGET RSD_INLINE void copy_short_runs(char *out, const char *in, int64_t count, int64_t size,
                                       int64_t out_step, int64_t in_step, int piece, bool exact)
{
    const int group = piece < RSD_LINE || exact ? 4 : 2;
    int64_t j = 0;
    ROLLED
    for (; j + group <= count; j += group) {
        UNROLLED
        for (int i = 0; i < group; i++)
            copy_run(out + (j + i) * out_step, in + (j + i) * in_step, size, piece, exact);
    }
    ROLLED
    for (; j < count; j++)
        copy_run(out + j * out_step, in + j * in_step, size, piece, exact);
}

TARGET RSD_INLINE void copy_runs(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                 const rsd_move_args *move, rsd_prefetcher *prefetcher, int piece,
                                 bool exact)
{
    const int64_t size = n[0], count = n[1];
    const int64_t in_step = move->in_step[1], out_step = move->out_step[1];
    const bool paced = prefetcher->rate != 0;
    const int together = RSD_PACE / (exact ? piece : 2 * piece);
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        int64_t j = 0;
        for (; paced && j + together <= count; j += together) {
            rsd_pace(prefetcher, &owed, together * size);
            copy_short_runs(to + j * out_step, from + j * in_step, together, size, out_step,
                            in_step, piece, exact);
        }
        if (j == count)
            continue;
        if (paced)
            rsd_pace(prefetcher, &owed, (count - j) * size);
        copy_short_runs(to + j * out_step, from + j * in_step, count - j, size, out_step, in_step,
                        piece, exact);
    }
}

/*
 * Runs that land side by side, such as RGB pixels, take one move of twice `piece`. Its excess is
 * read from before the next run's end, and is overwritten by that run.
 */
TARGET RSD_INLINE void copy_joined_runs(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                        const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                        int piece)
{
    const int64_t size = n[0], last = n[1] - 1, in_step = move->in_step[1];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        rsd_pace_all(prefetcher, &owed, n[1] * size);
        copy_short_runs(to, from, last, size, size, in_step, 2 * piece, true);
        copy_run(to + last * size, from + last * in_step, size, piece, false);
    }
}

TARGET RSD_INLINE void copy_class(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                  const rsd_move_args *move, rsd_prefetcher *prefetcher, int piece)
{
    if (n[0] == piece || piece == 1)
        copy_runs(out, in, n, move, prefetcher, piece, true);
    else if (piece <= 8 && move->out_step[1] == n[0] && move->in_step[1] >= n[0])
        copy_joined_runs(out, in, n, move, prefetcher, piece);
    else
        copy_runs(out, in, n, move, prefetcher, piece, false);
}

TARGET static void copy(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                        const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    if (n[0] >= 128 && prefetcher->rate == 0)
        copy_long_runs(out, in, n, move, NULL);
    else if (n[0] >= 128)
        copy_long_runs(out, in, n, move, prefetcher);
    else if (n[0] >= 64)
        copy_class(out, in, n, move, prefetcher, 64);
    else if (n[0] >= 32)
        copy_class(out, in, n, move, prefetcher, 32);
    else if (SHARES_SHORT_RUNS)
        rsd_portable_kernels.copy(out, in, n, move, prefetcher);
    else if (n[0] >= 16)
        copy_class(out, in, n, move, prefetcher, 16);
    else if (n[0] >= 8)
        copy_class(out, in, n, move, prefetcher, 8);
    else if (n[0] >= 4)
        copy_class(out, in, n, move, prefetcher, 4);
    else if (n[0] >= 2)
        copy_class(out, in, n, move, prefetcher, 2);
    else
        copy_class(out, in, n, move, prefetcher, 1);
}

/*
 * memcpy has string moves, which write a line without reading it first. But it cannot prefetch, and
 * on Zen 3 it is ten times slower where the output lies a few bytes further into its page.
 */
TARGET static void copy_by_library(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                   const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    const uintptr_t page = 4096;
    const int64_t one_run[RSD_MOVE_LOOPS] = {n[0], 1, 1};
    for (int64_t k = 0; k < n[2]; k++) {
        for (int64_t j = 0; j < n[1]; j++) {
            char *to = out + k * move->out_step[2] + j * move->out_step[1];
            const char *from = in + k * move->in_step[2] + j * move->in_step[1];
            const uintptr_t lead = ((uintptr_t)to - (uintptr_t)from) % page;
            if (prefetcher->rate != 0 || (lead > 0 && lead < RSD_LINE))
                copy(to, from, one_run, move, prefetcher);
            else
                memcpy(to, from, (size_t)n[0]);
        }
    }
}

TARGET RSD_INLINE uint64_t repeat_element(const char *in, int width)
{
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t whole;
    switch (width) {
    case 1:
        memcpy(&byte, in, sizeof byte);
        return byte * UINT64_C(0x0101010101010101);
    case 2:
        memcpy(&half, in, sizeof half);
        return half * UINT64_C(0x0001000100010001);
    case 4:
        memcpy(&word, in, sizeof word);
        return word * UINT64_C(0x0000000100000001);
    default:
        memcpy(&whole, in, sizeof whole);
        return whole;
    }
}

/* The last store steps back by whole elements, so the pattern stays in phase. */
TARGET RSD_INLINE void fill_run(char *out, uint64_t pattern, int64_t size,
                                rsd_prefetcher *prefetcher)
{
    const int64_t vector = sizeof(vec), word = sizeof pattern;
    if (size >= vector) {
        vec repeated = v_repeat64(pattern);
        int64_t at = 0;
        for (; at + RSD_PACE < size; at += RSD_PACE) {
            rsd_prefetch_round(prefetcher);
            UNROLLED
            for (int i = 0; i < RSD_PACE; i += (int)sizeof(vec))
                v_store(out + at + i, repeated);
        }
        for (; at < size - vector; at += vector)
            v_store(out + at, repeated);
        v_store(out + size - vector, repeated);
    } else if (size >= word) {
        for (int64_t at = 0; at < size - word; at += word)
            memcpy(out + at, &pattern, sizeof pattern);
        memcpy(out + size - word, &pattern, sizeof pattern);
    } else if (size >= 4) {
        /* A loop over so few bytes would become a call of memset. */
        memcpy(out, &pattern, 4);
        memcpy(out + size - 4, &pattern, 4);
    } else if (size >= 2) {
        memcpy(out, &pattern, 2);
        memcpy(out + size - 2, &pattern, 2);
    } else {
        memcpy(out, &pattern, 1);
    }
}

/* `size` is a constant where it is that of a common block of parameters. */
TARGET RSD_INLINE void fill_runs(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                 const rsd_move_args *move, rsd_prefetcher *prefetcher, int width,
                                 int64_t size)
{
    const int64_t count = n[1], in_step = move->in_step[1], out_step = move->out_step[1];
    const int64_t unpaced = (size - 1) % RSD_PACE + 1;
    /* Short runs side by side take whole vectors, whose excess the next ones overwrite. */
    const int64_t vector = sizeof(vec), excess = -size & (vector - 1);
    const bool are_joined = size <= RSD_PACE && out_step == size;
    const int64_t overrunning = are_joined ? rsd_max(count - rsd_ceil_div(excess, size), 0) : 0;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        for (int64_t j = 0; j < overrunning; j++) {
            const vec repeated = v_repeat64(repeat_element(from + j * in_step, width));
            v_store(to + j * size, repeated);
            for (int64_t at = vector; at < size; at += vector)
                v_store(to + j * size + at, repeated);
        }
        rsd_pace_all(prefetcher, &owed, overrunning * size);
        for (int64_t j = overrunning; j < count; j++) {
            fill_run(to + j * out_step, repeat_element(from + j * in_step, width), size,
                     prefetcher);
            rsd_pace(prefetcher, &owed, unpaced);
        }
    }
}

/* Short runs of one value are copied from one run, since a copy chooses its stores only once. */
TARGET RSD_APART static void fill_alike(char *out, uint64_t pattern,
                                        const int64_t n[RSD_MOVE_LOOPS], const rsd_move_args *move,
                                        rsd_prefetcher *prefetcher)
{
    _Alignas(RSD_LINE) char run[2 * RSD_LINE];
    UNROLLED
    for (size_t at = 0; at < sizeof run; at += sizeof(vec))
        v_store(run + at, v_repeat64(pattern));
    copy(out, run, n, move, prefetcher);
}

TARGET RSD_INLINE void broadcast(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                 const rsd_move_args *move, rsd_prefetcher *prefetcher, int width)
{
    if (n[0] <= 2 * RSD_LINE && (move->in_step[1] | move->in_step[2]) == 0)
        fill_alike(out, repeat_element(in, width), n, move, prefetcher);
    else if (width == sizeof(float) && n[0] == 16 * sizeof(float))
        fill_runs(out, in, n, move, prefetcher, width, 16 * sizeof(float));
    else if (width == sizeof(float) && n[0] == 32 * sizeof(float))
        fill_runs(out, in, n, move, prefetcher, width, 32 * sizeof(float));
    else
        fill_runs(out, in, n, move, prefetcher, width, n[0]);
}

DEFINE_FOR_WIDTHS(broadcast)

#include "kernels/generic/bit_streams.h"
#include "kernels/generic/gather.h"
#include "kernels/generic/nibbles.h"

#define RUN_ENTRIES                                                                                \
    .copy = copy, .copy_by_library = copy_by_library, GATHER_ENTRIES,                              \
    .broadcast = FOR_WIDTHS(broadcast), NIBBLE_ENTRIES, BIT_STREAM_ENTRIES
