/*
 * For each instruction set: transpositions in which the rows of one end lie evenly apart. The inner
 * loop walks those by their stride, with fewer instructions than the tables of transpose.h take.
 * That file has to be included first.
 *
 * The even rows may be shorter than the kernel's loads or stores, as the 11 bytes of a pixel are.
 * Loads then reach into the next row, and so do stores, which that row's own store overwrites.
 */
#include "kernels/generic/row_steps.h"

enum {
    MOST_ROWS = RSD_LANE * LANES /* that a piece reads */
};

/* A piece reads `lanes` of each input row, which is one or all, and writes whole vectors. */
typedef struct piece_shape {
    int width, lanes;
} piece_shape;

#define rows_read(shape) ((int)sizeof(vec) / (shape).width)
#define rows_written(shape) (RSD_LANE * (shape).lanes / (shape).width)

TARGET RSD_INLINE void transpose_piece(vec rows[RSD_LANE], const char *in, const int64_t *sources,
                                       piece_shape shape)
{
    const int side = RSD_LANE / shape.width;
    UNROLLED
    for (int lane = 0; lane < shape.lanes; lane++) {
        UNROLLED
        for (int r = lane * side; r < (lane + 1) * side; r++)
            rows[r] = shape.lanes == 1 ? v_load_lanes(in, sources + r, side)
                                       : v_load_once(in + sources[r]);
        transpose_lanes(rows + lane * side, shape.width);
    }
#if LANES > 1
    if (shape.lanes == 1)
        return;
    UNROLLED
    for (int r = 0; r < side; r++) {
        vec across[LANES];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            across[lane] = rows[lane * side + r];
        v_exchange_lanes(across);
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            rows[lane * side + r] = across[lane];
    }
#endif
}

/* A walk goes along even rows, and along a run at the other end. */
typedef struct walk {
    uintptr_t row, run;
    int64_t left;  /* rows after the present piece */
    int64_t floor; /* with more left than that, there is nothing to do between two pieces */
    steps steps;
    rsd_prefetcher *prefetcher;
    int64_t owed;
} walk;

RSD_INLINE walk walk_by(int64_t step, rsd_prefetcher *prefetcher)
{
    return (walk){.floor = prefetcher->rate != 0 ? INT64_MAX : 0,
                  .steps = steps_of(step),
                  .prefetcher = prefetcher};
}

/* After a piece of `rows`, which has moved `row` on. False at the end; the last one steps back. */
TARGET RSD_INLINE bool walk_on(walk *w, int rows, piece_shape shape)
{
    w->run += (uintptr_t)(rows * shape.width);
    w->left -= rows;
    if (!SELDOM(w->left < w->floor))
        return true;
    if (SELDOM(w->floor != 0))
        w->owed = rsd_pace_apart(w->prefetcher, w->owed, rows_written(shape) * (int)sizeof(vec));
    if (w->left == -rows)
        return false;
    const int64_t back = rsd_min(w->left, 0);
    w->row += (uintptr_t)(back * w->steps.to_row[1]);
    w->run += (uintptr_t)(back * shape.width);
    w->left -= back;
    return true;
}

/* Stores the output rows, which lie at `table`, that have a bit in `wanted`. */
TARGET RSD_INLINE void walk_input(walk *w, const int64_t *table, unsigned wanted, bool wants_all,
                                  piece_shape shape)
{
    do {
        vec rows[RSD_LANE];
        int64_t sources[MOST_ROWS];
        const char *first = (const char *)w->row;
        UNROLLED
        for (int r = 0; r < rows_read(shape); r++)
            sources[r] = next_row(&w->row, r, rows_read(shape), &w->steps) - first;
        transpose_piece(rows, first, sources, shape);
        if (!wants_all)
            KEEP_WHOLE(wanted);
        UNROLLED
        for (int r = 0; r < rows_written(shape); r++) {
            if (wants_all || wanted >> r & 1)
                v_store((char *)w->run + table[r], rows[r]);
        }
    } while (walk_on(w, rows_read(shape), shape));
}

/* One walk down the input, from its element `i` and its row `j`. */
typedef struct column {
    int64_t i, j, count;
    int first, end; /* of the elements that it loads from a row, those that are wanted */
} column;

/*
 * The last column steps back, and leaves out what the one before has written. Rows shorter than a
 * load have two: the first reads past their ends, so the last rows read before their starts.
 * Those are all one swath.
 */
RSD_INLINE column column_at(int64_t at, int64_t length, swath s, piece_shape shape)
{
    const int wide = rows_written(shape), high = rows_read(shape);
    const int back = (int)(at + wide - length);
    if (at + wide <= length)
        return (column){at, s.top, s.height, 0, wide};
    if (length >= wide)
        return (column){at - back, s.top, s.height, back, wide};
    if (at == 0)
        return (column){0, 0, rsd_max(s.height - high, high), 0, (int)length};
    return (column){length - wide, s.height - high, high, wide - (int)length, wide};
}

TARGET RSD_INLINE void from_even(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                                 const rsd_move_args *move, rsd_prefetcher *prefetcher,
                                 piece_shape shape)
{
    const int wide = rows_written(shape);
    const int64_t end = n[0] < wide ? 2 * wide : n[0];
    walk w = walk_by(move->in_step[1], prefetcher);
    const int64_t height = move->swath > 0 && n[0] >= wide ? move->swath : n[1];
    for (int64_t k = 0; k < n[2]; k++, in += move->in_step[2], out += move->out_step[2]) {
        for (int64_t done = 0; done < n[1]; done += height) {
            const swath s = swath_after(done, height, n[1], rows_read(shape));
            for (int64_t at = 0; at < end; at += wide) {
                const column c = column_at(at, n[0], s, shape);
                const int64_t *table = move->out_rows + c.i;
                w.row = (uintptr_t)in + (uintptr_t)(c.j * move->in_step[1] + c.i * shape.width);
                w.run = (uintptr_t)out + (uintptr_t)(c.j * shape.width);
                w.left = c.count - rows_read(shape);
                if (c.end - c.first == wide)
                    walk_input(&w, table, 0, true, shape);
                else
                    walk_input(&w, table, (1U << c.end) - (1U << c.first), false, shape);
            }
        }
    }
}

/* At least half of a vector, as two halves that overlap. */
TARGET RSD_INLINE void store_part(char *out, vec v, int64_t size)
{
    const size_t half = sizeof v / 2;
    char bytes[sizeof v];
    v_store(bytes, v);
    memcpy(out, bytes, half);
    memcpy(out + size - half, bytes + size - half, half);
}

/* Writes a vector of each row, but at most `last_size` bytes of the last. */
TARGET RSD_INLINE void walk_output(walk *w, const int64_t *table, int64_t last_size,
                                   piece_shape shape)
{
    const int wide = rows_written(shape);
    const int64_t short_at = last_size < (int64_t)sizeof(vec) ? 0 : -1;
    do {
        vec rows[RSD_LANE];
        transpose_piece(rows, (const char *)w->run, table, shape);
        UNROLLED
        for (int r = 0; r < wide; r++) {
            char *row = next_row(&w->row, r, wide, &w->steps);
            if (r == wide - 1 && SELDOM(w->left == short_at))
                store_part(row, rows[r], last_size);
            else
                v_store(row, rows[r]);
        }
    } while (walk_on(w, wide, shape));
}

TARGET RSD_INLINE void to_even(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                               const rsd_move_args *move, rsd_prefetcher *prefetcher,
                               piece_shape shape)
{
    walk w = walk_by(move->out_step[0], prefetcher);
    for (int64_t k = 0; k < n[2]; k++, in += move->in_step[2], out += move->out_step[2]) {
        FOR_PIECES (j, rows_read(shape), n[1]) {
            w.row = (uintptr_t)(out + j * shape.width);
            w.run = (uintptr_t)in;
            w.left = n[0] - rows_written(shape);
            walk_output(&w, move->in_rows + j, n[1] * shape.width, shape);
        }
    }
}

#define from_even_lanes(out, in, n, move, prefetcher, width)                                       \
    from_even(out, in, n, move, prefetcher, (piece_shape){width, 1})
#define to_even_lanes(out, in, n, move, prefetcher, width)                                         \
    to_even(out, in, n, move, prefetcher, (piece_shape){width, 1})
DEFINE_FOR_WIDTHS(from_even_lanes)
DEFINE_FOR_WIDTHS(to_even_lanes)

/* Whole vectors of bytes would not stay in the registers. */
#if LANES > 1
#define from_even_vectors(out, in, n, move, prefetcher, width)                                     \
    from_even(out, in, n, move, prefetcher, (piece_shape){width, LANES})
#define to_even_vectors(out, in, n, move, prefetcher, width)                                       \
    to_even(out, in, n, move, prefetcher, (piece_shape){width, LANES})
DEFINE_FOR_WIDE(from_even_vectors)
DEFINE_FOR_WIDE(to_even_vectors)
#endif
