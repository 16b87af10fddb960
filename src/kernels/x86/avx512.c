/* The move kernels for AVX-512 F, BW, DQ and VL, and the table of its kernels. */
#ifdef __x86_64__
#include "kernels/x86/avx512.h"
#include "kernels/x86/nibbles.h"

#include "kernels/generic/nontemporal.h"
#include "kernels/generic/runs.h"
#include "kernels/generic/shuffle.h"
#include "kernels/generic/transpose.h"
#include "kernels/generic/transpose_strided.h"
#include "kernels/generic/weave.h"
#include "kernels/x86/avx512_weave.h"
#include "kernels/x86/nontemporal_gather.h"

DEFINE_FOR_WIDTHS(transposing_nontemporal)
DEFINE_FOR_WIDTHS(joining)
DEFINE_FOR_WIDTHS(parting)

static const rsd_transposer items[] = {
    {"transpose and stream (64-byte rows)", FOR_WIDTHS(exchanging_nontemporal), 4, 4, LANES,
     RSD_NONTEMPORAL},
    {"transpose and stream (16-byte rows to 64)", FOR_WIDTHS(transposing_nontemporal), 1, 4, LANES,
     RSD_NONTEMPORAL},
    {"transpose and stream (64-byte rows to joined 32)", FOR_WIDTHS(joining_nontemporal), 4, 2,
     LANES, RSD_NONTEMPORAL | RSD_OUT_JOINED},
    {"transpose (strided 64-byte rows)", FOR_WIDE(striding), 4, 4, LANES, RSD_STRIDED},
    {"transpose (64-byte rows)", FOR_WIDTHS(exchanging), 4, 4, LANES, 0},
    {"transpose (64-byte rows to joined 32)", FOR_WIDTHS(joining), 4, 2, LANES, RSD_OUT_JOINED},
    {"transpose (joined 32-byte rows to 64)", FOR_WIDTHS(parting), 2, 4, LANES, RSD_IN_JOINED},
    {"transpose (16-byte rows to 64)", FOR_WIDTHS(transposing), 1, 4, LANES, 0},
    {"transpose (64-byte rows to 16)", FOR_WIDTHS(scattering), 4, 1, LANES, 0},
};

static const rsd_transposer_list transposers = {RSD_COUNT_OF(items), items, &rsd_avx2_transposers};

const rsd_kernels rsd_avx512_kernels = {
    .name = "avx512",
    .lanes = LANES,
    .transposers = &transposers,
    RUN_ENTRIES,
    SHUFFLE_ENTRIES,
    WEAVE_ENTRIES,
    PERMUTING_ENTRIES,
    NONTEMPORAL_ENTRIES,
    .arithmetic = &rsd_avx512_element_kernels,
};
#else
typedef int rsd_no_avx512;
#endif
