/*
 * For each instruction set: transposition of squares of one lane by one lane, LANES of them at
 * once. The variants differ in how lanes change places. The including file defines TARGET, LANES,
 * `vec`, v_store, v_load_lanes, v_zip_low and v_zip_high; with more lanes than one, also v_load,
 * v_store_nontemporal, v_store_lanes and v_exchange_lanes.
 */

/* A load that the compiler cannot repeat for each of its uses, as it would on x86. */
#ifndef v_load_once
#define v_load_once v_load
#endif

/* Zipping the upper half of the rows into the lower, once for each bit of their count. */
TARGET RSD_INLINE void transpose_lanes(vec rows[RSD_LANE], int width)
{
    const int side = RSD_LANE / width;
    const int rounds = width == 1 ? 4 : width == 2 ? 3 : width == 4 ? 2 : 1;
    UNROLLED
    for (int round = 0; round < rounds; round++) {
        vec zipped[RSD_LANE];
        UNROLLED
        for (int r = 0; r < side / 2; r++) {
            zipped[2 * r] = v_zip_low(rows[r], rows[r + side / 2], width);
            zipped[2 * r + 1] = v_zip_high(rows[r], rows[r + side / 2], width);
        }
        UNROLLED
        for (int r = 0; r < side; r++)
            rows[r] = zipped[r];
    }
}

/* Called for each row that is stored; it keeps pace once in a few. */
TARGET RSD_INLINE void pace_row(rsd_prefetcher *prefetcher, int64_t *owed, int row, int side)
{
    const int rows_in_pace = RSD_PACE / (int)sizeof(vec);
    if (side >= rows_in_pace && row % rows_in_pace == 0)
        rsd_prefetch_round(prefetcher);
    else if (side < rows_in_pace && row == 0)
        rsd_pace(prefetcher, owed, side * (int)sizeof(vec));
}

/* Gathers lanes from many input rows, and stores whole vectors. */
TARGET RSD_INLINE void transpose_rows(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                      const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                      int width, bool nontemporal)
{
    const int side = RSD_LANE / width;
    const int64_t length = n[0], height = n[1];
    const int64_t *in_rows = move->in_rows, *out_rows = move->out_rows;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        FOR_PIECES (j, side * LANES, height) {
            const char *plane = in + k * move->in_step[2];
            char *to = out + k * move->out_step[2] + j * width;
            FOR_PIECES (i, side, length) {
                vec rows[RSD_LANE];
                const char *from = plane + i * width;
                const int64_t *sources = in_rows + j, *targets = out_rows + i;
                KEEP_WHOLE(from);
                KEEP_WHOLE(sources);
                KEEP_WHOLE(targets);
                UNROLLED
                for (int r = 0; r < side; r++)
                    rows[r] = v_load_lanes(from, sources + r, side);
                transpose_lanes(rows, width);
                UNROLLED
                for (int r = 0; r < side; r++) {
                    STORE(to + targets[r], rows[r], nontemporal);
                    pace_row(prefetcher, &owed, r, side);
                }
            }
        }
    }
}

#define transposing(...) transpose_rows(__VA_ARGS__, false)
#define transposing_nontemporal(...) transpose_rows(__VA_ARGS__, true)
DEFINE_FOR_WIDTHS(transposing)

#if LANES > 1
/* Loads whole vectors, and scatters lanes to many output rows. */
TARGET RSD_INLINE void scattering(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                  const rsd_move_args *move, rsd_prefetcher *prefetcher, int width)
{
    const int side = RSD_LANE / width;
    const int64_t length = n[0], height = n[1];
    const int64_t *in_rows = move->in_rows, *out_rows = move->out_rows;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        FOR_PIECES (i, side * LANES, length) {
            const char *from = in + k * move->in_step[2] + i * width;
            char *plane = out + k * move->out_step[2];
            FOR_PIECES (j, side, height) {
                vec rows[RSD_LANE];
                char *to = plane + j * width;
                const int64_t *sources = in_rows + j, *targets = out_rows + i;
                KEEP_WHOLE(to);
                KEEP_WHOLE(sources);
                KEEP_WHOLE(targets);
                UNROLLED
                for (int r = 0; r < side; r++)
                    rows[r] = v_load_once(from + sources[r]);
                transpose_lanes(rows, width);
                UNROLLED
                for (int r = 0; r < side; r++) {
                    v_store_lanes(to, targets + r, side, rows[r]);
                    pace_row(prefetcher, &owed, r, side);
                }
            }
        }
    }
}

DEFINE_FOR_WIDTHS(scattering)
#else
#define v_exchange_lanes(vectors) ((void)0)
#endif

enum {
    LINE_LANES = RSD_LINE / RSD_LANE
};

/*
 * Loads and stores whole vectors, and exchanges lanes between them. It writes `lanes` lanes of each
 * output row; if that is less than a vector, neighbouring rows fill it.
 */
TARGET RSD_INLINE void exchange_piece(char *out, const char *in, const int64_t *in_rows,
                                      const int64_t *out_rows, rsd_prefetcher *prefetcher,
                                      int64_t *owed, int width, int lanes, bool nontemporal)
{
    const int side = RSD_LANE / width;
    vec rows[LINE_LANES][RSD_LANE];
    KEEP_WHOLE(in);
    KEEP_WHOLE(out);
    KEEP_WHOLE(in_rows);
    KEEP_WHOLE(out_rows);
    UNROLLED
    for (int lane = 0; lane < lanes; lane++) {
        UNROLLED
        for (int r = 0; r < side; r++)
            rows[lane][r] = v_load_once(in + in_rows[lane * side + r]);
        transpose_lanes(rows[lane], width);
    }
    UNROLLED
    for (int first = 0; first < side * lanes; first += LANES) {
        vec across[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i++)
            across[i] = rows[(first + i) % lanes][(first + i) / lanes];
        v_exchange_lanes(across);
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            STORE(out + out_rows[i * side + first / lanes] + first % lanes * RSD_LANE, across[i],
                  nontemporal);
            pace_row(prefetcher, owed, first + i, side * lanes);
        }
    }
}

/* Some rows of a transposition's input, which it reads from end to end before any others. */
typedef struct swath {
    int64_t top, height;
} swath;

/* The one after `done` of `count` rows. A last one that is shorter than a piece steps back. */
RSD_INLINE swath swath_after(int64_t done, int64_t height, int64_t count, int64_t piece)
{
    const int64_t top = rsd_min(done, count - piece);
    return (swath){top, rsd_min(height, count - top)};
}

TARGET RSD_INLINE void exchange(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                const rsd_move_args *move, rsd_prefetcher *prefetcher, int width,
                                int lanes, bool nontemporal)
{
    const int side = RSD_LANE / width;
    const int64_t length = n[0], height = move->swath > 0 && !nontemporal ? move->swath : n[1];
    const int64_t *out_rows = move->out_rows;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        const char *from = in + k * move->in_step[2];
        for (int64_t done = 0; done < n[1]; done += height) {
            const swath s = swath_after(done, height, n[1], side * lanes);
            const int64_t *in_rows = move->in_rows + s.top;
            char *to = out + k * move->out_step[2] + s.top * width;
            FOR_PIECES (i, side * LANES, length) {
                FOR_PIECES (j, side * lanes, s.height)
                    exchange_piece(to + j * width, from + i * width, in_rows + j, out_rows + i,
                                   prefetcher, &owed, width, lanes, nontemporal);
            }
        }
    }
}

#define exchanging_lines(...) exchange(__VA_ARGS__, LINE_LANES, false)
#define exchanging_nontemporal(...) exchange(__VA_ARGS__, LINE_LANES, true)

#if LANES > 1
/* The reverse, for input rows of two lanes that lie side by side. */
TARGET RSD_INLINE void parting(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                               const rsd_move_args *move, rsd_prefetcher *prefetcher, int width)
{
    const int side = RSD_LANE / width, lanes = 2;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        FOR_PIECES (j, side * LANES, n[1]) {
            const char *from = in + k * move->in_step[2] + j * lanes * RSD_LANE;
            char *to = out + k * move->out_step[2] + j * width;
            const int64_t *targets = move->out_rows;
            KEEP_WHOLE(targets);
            vec rows[2][RSD_LANE];
            UNROLLED
            for (int first = 0; first < side * lanes; first += LANES) {
                vec across[LANES];
                UNROLLED
                for (int i = 0; i < LANES; i++)
                    across[i] = v_load(from + (i * side * lanes + first) * RSD_LANE);
                v_exchange_lanes(across);
                UNROLLED
                for (int i = 0; i < LANES; i++)
                    rows[(first + i) % lanes][(first + i) / lanes] = across[i];
            }
            UNROLLED
            for (int lane = 0; lane < lanes; lane++) {
                transpose_lanes(rows[lane], width);
                UNROLLED
                for (int r = 0; r < side; r++) {
                    v_store(to + targets[lane * side + r], rows[lane][r]);
                    pace_row(prefetcher, &owed, lane * side + r, side * lanes);
                }
            }
        }
    }
}

#define exchanging(...) exchange(__VA_ARGS__, LANES, false)
#define joining(...) exchange(__VA_ARGS__, 2, false)
#define joining_nontemporal(...) exchange(__VA_ARGS__, 2, true)
DEFINE_FOR_WIDTHS(exchanging)
DEFINE_FOR_WIDTHS(exchanging_nontemporal)
DEFINE_FOR_WIDTHS(joining_nontemporal)
#endif
