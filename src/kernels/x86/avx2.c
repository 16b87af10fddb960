/* The move kernels for AVX2 with F16C, and the table of its kernels. */
#ifdef __x86_64__
#include "kernels/x86/avx2.h"
#include "kernels/x86/nibbles.h"

#include "kernels/generic/nontemporal.h"
#include "kernels/generic/runs.h"
#include "kernels/generic/shuffle.h"
#include "kernels/generic/transpose.h"
#include "kernels/generic/transpose_even.h"
#include "kernels/generic/transpose_strided.h"
#include "kernels/generic/weave.h"
#include "kernels/x86/nontemporal_gather.h"

DEFINE_FOR_WIDTHS(exchanging_lines)

static const rsd_transposer items[] = {
    {"transpose and stream (32-byte rows to 64)", FOR_WIDTHS(exchanging_nontemporal), 2, 4, LANES,
     RSD_NONTEMPORAL},
    {"transpose and stream (32-byte rows to joined 32)", FOR_WIDTHS(joining_nontemporal), 2, 2,
     LANES, RSD_NONTEMPORAL | RSD_OUT_JOINED},
    {"transpose (strided 32-byte rows)", FOR_WIDE(striding), 2, 2, LANES, RSD_STRIDED},
    {"transpose (32-byte rows)", FOR_WIDTHS(exchanging), 2, 2, LANES, 0},
    {"transpose (32-byte rows to 64)", FOR_WIDTHS(exchanging_lines), 2, 4, LANES, 0},
    {"transpose (16-byte rows to 32)", FOR_WIDTHS(transposing), 1, 2, LANES, 0},
    {"transpose (32-byte rows to 16)", FOR_WIDTHS(scattering), 2, 1, LANES, 0},
    {"transpose (even 32-byte rows)", FOR_WIDE(from_even_vectors), 2, 2, LANES, RSD_IN_EVEN},
    {"transpose (32-byte rows to even)", FOR_WIDE(to_even_vectors), 2, 2, LANES, RSD_OUT_EVEN},
    {"transpose (even 16-byte rows to 32)", FOR_WIDTHS(from_even_lanes), 1, 2, LANES, RSD_IN_EVEN},
    {"transpose (16-byte rows to even 32)", FOR_WIDTHS(to_even_lanes), 1, 2, LANES, RSD_OUT_EVEN},
};

const rsd_transposer_list rsd_avx2_transposers = {RSD_COUNT_OF(items), items,
                                                  &rsd_lane_transposers};

const rsd_kernels rsd_avx2_kernels = {
    .name = "avx2",
    .lanes = LANES,
    .transposers = &rsd_avx2_transposers,
    RUN_ENTRIES,
    SHUFFLE_ENTRIES,
    WEAVE_ENTRIES,
    NONTEMPORAL_ENTRIES,
    .arithmetic = &rsd_avx2_element_kernels,
};
#else
typedef int rsd_no_avx2;
#endif
