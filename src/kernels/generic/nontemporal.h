/*
 * For each instruction set that has such stores: a copy whose whole lines bypass the cache. The
 * including file defines v_load, v_store_nontemporal, v_fence and copy_within_line. With more lanes
 * than one it also has stream_lanes, for less than a vector.
 */

TARGET RSD_INLINE void store_lines(char *out, const char *in, int size)
{
#if LANES > 1
    if (size < (int)sizeof(vec)) {
        stream_lanes(out, in, size);
        return;
    }
#endif
    UNROLLED
    for (int i = 0; i < size; i += (int)sizeof(vec))
        v_store_nontemporal(out + i, v_load(in + i));
}

/* The bytes of a run that come before its first whole line, and after its last. */
typedef struct run_ends {
    int64_t head, tail;
} run_ends;

RSD_INLINE run_ends ends_of(const char *out, int64_t size)
{
    int64_t head = rsd_min((int64_t)(-(uintptr_t)out % RSD_LINE), size);
    return (run_ends){head, (size - head) & (RSD_LINE - 1)};
}

/* Asks for the lines that it leaves to store_ends. */
TARGET RSD_INLINE void nontemporal_run(char *out, const char *in, int64_t size,
                                       rsd_prefetcher *prefetcher, int64_t *owed)
{
    const run_ends ends = ends_of(out, size);
    if (ends.head > 0)
        RSD_PREFETCH(out, true);
    if (ends.tail > 0)
        RSD_PREFETCH(out + size - 1, true);
    int64_t at = ends.head;
    for (; at + RSD_PACE <= size; at += RSD_PACE) {
        rsd_prefetch_round(prefetcher);
        store_lines(out + at, in + at, RSD_PACE);
    }
    rsd_pace(prefetcher, owed, rsd_min(ends.head + size - at, RSD_PACE));
    for (; at + RSD_LINE <= size; at += RSD_LINE)
        store_lines(out + at, in + at, RSD_LINE);
}

/* Stores leave in order, so one that waited for its line would hold up the streamed ones. */
TARGET RSD_INLINE void store_ends(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                  const rsd_move_args *move)
{
    const int64_t size = n[0];
    for (int64_t k = 0; k < n[2]; k++) {
        for (int64_t j = 0; j < n[1]; j++) {
            char *to = out + k * move->out_step[2] + j * move->out_step[1];
            const char *from = in + k * move->in_step[2] + j * move->in_step[1];
            const run_ends ends = ends_of(to, size);
            if (ends.head > 0)
                copy_within_line(to, from, ends.head);
            if (ends.tail > 0)
                copy_within_line(to + size - ends.tail, from + size - ends.tail, ends.tail);
        }
    }
}

/* `piece` is a constant: the size of short aligned runs, which make whole lines together; or 0. */
TARGET RSD_INLINE void nontemporal_runs(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                        const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                        int piece)
{
    const int64_t size = n[0], count = n[1];
    const int64_t in_step = move->in_step[1], out_step = move->out_step[1];
    const int group = piece == 0 ? 1 : RSD_LINE / piece;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        for (int64_t j = 0; j < count; j += group) {
            if (piece == 0) {
                nontemporal_run(to + j * out_step, from + j * in_step, size, prefetcher, &owed);
                continue;
            }
            rsd_pace(prefetcher, &owed, RSD_LINE);
            UNROLLED
            for (int i = 0; i < group; i++)
                store_lines(to + (j + i) * piece, from + (j + i) * in_step, piece);
        }
    }
}

/* Runs of whole lanes that lie side by side. Two of them finish the line that they share. */
TARGET RSD_INLINE void nontemporal_lanes(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                         const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                         int piece)
{
    const int64_t size = n[0], count = n[1], in_step = move->in_step[1];
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        for (int64_t j = 0; j < count; j++, to += size, from += in_step) {
            int64_t at = 0;
            for (; at < size && (uintptr_t)(to + at) % RSD_LINE != 0; at += piece)
                store_lines(to + at, from + at, piece);
            rsd_pace_all(prefetcher, &owed, size);
            for (; at + RSD_LINE <= size; at += RSD_LINE)
                store_lines(to + at, from + at, RSD_LINE);
            for (; at < size; at += piece)
                store_lines(to + at, from + at, piece);
        }
    }
}

TARGET static void copy_nontemporal(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                    const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    const uintptr_t starts = (uintptr_t)out | (uintptr_t)move->out_step[2];
    const bool joined =
        move->out_step[1] == n[0] && (starts | (uintptr_t)(n[0] * n[1])) % RSD_LINE == 0;
    if (joined && n[0] == 16) {
        nontemporal_runs(out, in, n, move, prefetcher, 16);
    } else if (joined && n[0] == 32) {
        nontemporal_runs(out, in, n, move, prefetcher, 32);
    } else if (joined && n[0] == 64) {
        nontemporal_runs(out, in, n, move, prefetcher, 64);
    } else if (joined && n[0] % RSD_LINE == 32) {
        nontemporal_lanes(out, in, n, move, prefetcher, 32);
    } else if (joined && n[0] % 32 == 16) {
        nontemporal_lanes(out, in, n, move, prefetcher, 16);
    } else {
        nontemporal_runs(out, in, n, move, prefetcher, 0);
        if ((starts | (uintptr_t)move->out_step[1] | (uintptr_t)n[0]) % RSD_LINE != 0)
            store_ends(out, in, n, move);
    }
}

TARGET static void fence(void)
{
    v_fence();
}

#define NONTEMPORAL_ENTRIES                                                                        \
    .copy_nontemporal = copy_nontemporal, .gather_nontemporal = gather_nontemporal, .fence = fence
