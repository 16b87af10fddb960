/* The part of runs.h that gathers runs from the rows that indices name. */

/* No prefetcher can guess the rows, so each line that is copied asks for one of a later row. */
TARGET RSD_INLINE void gather_lines(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                    const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                    bool nontemporal)
{
    const int64_t size = n[0], count = n[1], out_step = move->out_step[1];
    const int64_t *rows = move->rows, *later_rows = rows + move->rows_ahead;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        for (int64_t j = 0; j < count; j++) {
            char *to = out + k * move->out_step[2] + j * out_step;
            const char *from = in + k * move->in_step[2] + rows[j];
            const char *later = in + k * move->in_step[2] + later_rows[j];
            /* A store across two lines costs twice, so a long row aligns its stores. */
            const int64_t head =
                !nontemporal && size >= RSD_PACE ? (int64_t)(-(uintptr_t)to % RSD_LINE) : 0;
            if (head > 0) {
                RSD_PREFETCH(later, true);
                copy_exactly(to, from, RSD_LINE);
            }
            FOR_PIECES (at, RSD_LINE, size - head) {
                RSD_PREFETCH(later + head + at, !nontemporal);
                if (nontemporal)
                    store_line(to + at, from + at);
                else
                    copy_exactly(to + head + at, from + head + at, RSD_LINE);
            }
            RSD_PREFETCH(later + size - 1, !nontemporal);
            rsd_pace_all(prefetcher, &owed, size);
        }
    }
}

/* Rows of a source that stays in the cache need no prefetching of their own. */
TARGET RSD_INLINE void gather_cached_lines(char *out, const char *in,
                                           const int64_t n[RSD_MOVE_LOOPS],
                                           const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    const int64_t size = n[0], count = n[1], out_step = move->out_step[1];
    const int64_t *rows = move->rows;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        char *to = out + k * move->out_step[2];
        const char *from = in + k * move->in_step[2];
        for (int64_t j = 0; j < count; j++)
            copy_long(to + j * out_step, from + rows[j], size, prefetcher, &owed);
    }
}

/* Some turns of a gather's outer loop, which can share the loads of its rows. */
typedef struct gather_turns {
    int count;
    int64_t in_step, out_step;
} gather_turns;

/* `out_step` is a constant where the results lie side by side, which spares a register's work. */
TARGET RSD_INLINE void gather_short_runs(char *out, const char *in, const int64_t *rows,
                                         int64_t count, int64_t size, int64_t out_step, int piece,
                                         bool exact, gather_turns turns)
{
    enum {
        AT_ONCE = 4
    };
    int64_t j = 0;
    ROLLED
    for (; j + AT_ONCE <= count; j += AT_ONCE) {
        int64_t group[AT_ONCE];
        UNROLLED
        for (int i = 0; i < AT_ONCE; i++) {
            group[i] = rows[j + i];
            KEEP_WHOLE(group[i]);
        }
        UNROLLED
        for (int k = 0; k < turns.count; k++) {
            char *to = out + k * turns.out_step + j * out_step;
            const char *from = in + k * turns.in_step;
            KEEP_WHOLE(from);
            UNROLLED
            for (int i = 0; i < AT_ONCE; i++)
                copy_run(to + i * out_step, from + group[i], size, piece, exact);
        }
    }
    ROLLED
    for (; j < count; j++) {
        for (int k = 0; k < turns.count; k++)
            copy_run(out + k * turns.out_step + j * out_step, in + k * turns.in_step + rows[j],
                     size, piece, exact);
    }
}

TARGET RSD_INLINE void gather_runs(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                   const rsd_move_args *move, rsd_prefetcher *prefetcher, int piece,
                                   bool exact)
{
    const int64_t size = n[0], count = n[1], turns = n[2], out_step = move->out_step[1];
    const gather_turns one = {1, move->in_step[2], move->out_step[2]};
    const gather_turns two = {2, one.in_step, one.out_step};
    const int64_t *rows = move->rows;
    int64_t owed = 0, k = 0;
    for (; exact && out_step == piece && k + 2 <= turns; k += 2) {
        gather_short_runs(out + k * one.out_step, in + k * one.in_step, rows, count, size, piece,
                          piece, exact, two);
        rsd_pace_all(prefetcher, &owed, 2 * count * size);
    }
    for (; k < turns; k++) {
        gather_short_runs(out + k * one.out_step, in + k * one.in_step, rows, count, size, out_step,
                          piece, exact, one);
        rsd_pace_all(prefetcher, &owed, count * size);
    }
}

TARGET RSD_INLINE void gather_class(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                    const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                    int piece)
{
    if (n[0] == piece || piece == 1)
        gather_runs(out, in, n, move, prefetcher, piece, true);
    else
        gather_runs(out, in, n, move, prefetcher, piece, false);
}

enum {
    FEW_ROWS = 8
};

/* A few rows are each copied for all the turns, which are then the inner loop. */
TARGET static void gather_by_rows(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                  const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    const int64_t turns[RSD_MOVE_LOOPS] = {n[0], n[2], 1};
    const rsd_move_args steps = {{0, move->in_step[2]}, .out_step = {0, move->out_step[2]}};
    for (int64_t j = 0; j < n[1]; j++)
        copy(out + j * move->out_step[1], in + move->rows[j], turns, &steps, prefetcher);
}

TARGET static void gather(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                          const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    if (n[1] < FEW_ROWS && n[2] >= FEW_ROWS && move->rows_ahead == 0)
        gather_by_rows(out, in, n, move, prefetcher);
    else if (n[0] >= RSD_LINE && move->rows_ahead > 0)
        gather_lines(out, in, n, move, prefetcher, false);
    else if (n[0] > 2 * RSD_LINE)
        gather_cached_lines(out, in, n, move, prefetcher);
    else if (n[0] >= RSD_LINE)
        gather_runs(out, in, n, move, prefetcher, RSD_LINE, false);
    else if (n[0] >= 32)
        gather_class(out, in, n, move, prefetcher, 32);
    else if (SHARES_SHORT_RUNS)
        rsd_portable_kernels.gather(out, in, n, move, prefetcher);
    else if (n[0] >= 16)
        gather_class(out, in, n, move, prefetcher, 16);
    else if (n[0] >= 8)
        gather_class(out, in, n, move, prefetcher, 8);
    else if (n[0] >= 4)
        gather_class(out, in, n, move, prefetcher, 4);
    else if (n[0] >= 2)
        gather_class(out, in, n, move, prefetcher, 2);
    else
        gather_class(out, in, n, move, prefetcher, 1);
}

#define DEFINE_ROW_FINDER(bits)                                                                    \
    TARGET static void rows_of_i##bits(int64_t *restrict rows, const void *restrict indices,       \
                                       int64_t count, int32_t extent, int32_t stride)              \
    {                                                                                              \
        for (int64_t j = 0; j < count; j++) {                                                      \
            const int32_t index = (int32_t)((const int##bits##_t *)indices)[j];                    \
            rows[j] = (int64_t)(index + (index < 0 ? extent : 0)) * stride;                        \
        }                                                                                          \
    }
DEFINE_ROW_FINDER(32)
DEFINE_ROW_FINDER(64)

#define GATHER_ENTRIES .gather = gather, .rows_of_i32 = rows_of_i32, .rows_of_i64 = rows_of_i64
