/* The kernels for any processor: on generic vectors where vectors.h has them, else in plain C11. */
#include "kernels/portable/vectors.h"

#include "kernels/generic/runs.h"

RSD_INLINE void transpose(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                          const rsd_move_args *move, rsd_prefetcher *prefetcher, int width)
{
    const int64_t length = n[0], height = n[1];
    const int64_t *in_rows = move->in_rows;
    int64_t owed = 0;
    for (int64_t k = 0; k < n[2]; k++) {
        for (int64_t i = 0; i < length; i++) {
            char *to = out + k * move->out_step[2] + move->out_rows[i];
            const char *from = in + k * move->in_step[2] + i * width;
            for (int64_t j = 0; j < height; j++)
                memcpy(to + j * width, from + in_rows[j], (size_t)width);
            for (owed -= height * width; owed < 0; owed += RSD_PACE)
                rsd_prefetch_round(prefetcher);
        }
    }
}

DEFINE_FOR_WIDTHS(transpose)

static const rsd_transposer items[] = {
    {"transpose by element", FOR_WIDTHS(transpose), 0, 0, 0, 0},
};

const rsd_transposer_list rsd_portable_transposers = {RSD_COUNT_OF(items), items, NULL};

#ifdef LANES
#include "kernels/generic/structures.h"
#include "kernels/generic/transpose.h"
#include "kernels/generic/transpose_even.h"

#include "kernels/generic/lane_transposers.h"
#endif

/* Without an instruction for it, a byte shuffle is slower than moving the elements one by one. */
#ifdef HAS_BYTE_SHUFFLE
#include "kernels/generic/shuffle.h"
#include "kernels/generic/weave.h"
#endif

#ifdef HAS_NONTEMPORAL
/* Single elements go through the cache. */
static void gather_nontemporal(char *out, const char *in, const int64_t n[RSD_MOVE_LOOPS],
                               const rsd_move_args *move, rsd_prefetcher *prefetcher)
{
    if (n[0] >= RSD_LINE)
        gather_lines(out, in, n, move, prefetcher, true);
    else
        gather(out, in, n, move, prefetcher);
}

#include "kernels/generic/nontemporal.h"
#endif

const rsd_kernels rsd_portable_kernels = {
    .name = "portable",
    RUN_ENTRIES,
#ifdef HAS_BYTE_SHUFFLE
    SHUFFLE_ENTRIES,
    WEAVE_ENTRIES,
#endif
#ifdef HAS_NONTEMPORAL
    NONTEMPORAL_ENTRIES,
#endif
#ifdef LANES
    .lanes = LANES,
    .transposers = &lane_transposers,
    STRUCTURE_ENTRIES,
#else
    .transposers = &rsd_portable_transposers,
#endif
    .arithmetic = &rsd_portable_element_kernels,
};
