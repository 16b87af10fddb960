/* Calls a move's kernel at each turn of the loops around it. */
#ifndef RSD_RUN_MOVE_H
#define RSD_RUN_MOVE_H

#include "run/worker.h"

static inline void rsd_run_move(rsd_worker *worker, const rsd_move *move, char *out, const char *in)
{
    int64_t at[2] = {0, 0}, index[RSD_MAX_LOOPS];
    const int loop_count = move->loop_count;
    rsd_seek(move->loops, loop_count, 0, index, at, 2);
    do {
        move->kernel(out + at[RSD_OUT], in + at[RSD_IN], move->n, &move->args, &worker->prefetcher);
    } while (rsd_advance(move->loops, loop_count, index, at, 2));
}

/* The end `packed`, RSD_OUT or RSD_IN, starts at its element number `first`. */
static inline void rsd_run_nibbles(rsd_worker *worker, rsd_nibble_kernel *kernel,
                                   const rsd_move *move, char *out, const char *in, int packed,
                                   int64_t first)
{
    int64_t at[2] = {0, 0}, index[RSD_MAX_LOOPS];
    const int loop_count = move->loop_count;
    rsd_seek(move->loops, loop_count, 0, index, at, 2);
    do {
        kernel(packed == RSD_OUT ? out : out + at[RSD_OUT], packed == RSD_IN ? in : in + at[RSD_IN],
               first + at[packed], move->n, &move->args, &worker->prefetcher);
    } while (rsd_advance(move->loops, loop_count, index, at, 2));
}

/* Packs `count` bytes into the elements from number `first` on. */
static inline void rsd_pack_run(rsd_worker *worker, char *packed, int64_t first, const char *in,
                                int64_t count)
{
    static const rsd_move_args one_run;
    const int64_t n[RSD_MOVE_LOOPS] = {count, 1, 1};
    worker->pack(packed, in, first, n, &one_run, &worker->prefetcher);
}

#endif
