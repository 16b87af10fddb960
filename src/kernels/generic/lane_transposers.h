/* For each instruction set of one lane: its transposers. It follows transpose_even.h. */

/* A whole line of each output row fits the registers only where the elements are wide. */
DEFINE_MOVE_KERNEL(exchanging_lines, 4)
DEFINE_MOVE_KERNEL(exchanging_lines, 8)

#ifdef HAS_NONTEMPORAL
DEFINE_FOR_WIDE(exchanging_nontemporal)
#endif

static const rsd_transposer lane_items[] = {
#ifdef HAS_NONTEMPORAL
    {"transpose and stream (16-byte rows to 64)", FOR_WIDE(exchanging_nontemporal), 1, LINE_LANES,
     LANES, RSD_NONTEMPORAL},
#endif
    {"transpose (16-byte rows to 64)",
     {NULL, NULL, exchanging_lines_4, exchanging_lines_8},
     1,
     LINE_LANES,
     LANES,
     0},
    {"transpose (16-byte rows)", FOR_WIDTHS(transposing), 1, 1, LANES, 0},
    {"transpose (even 16-byte rows)", FOR_WIDTHS(from_even_lanes), 1, 1, LANES, RSD_IN_EVEN},
    {"transpose (16-byte rows to even)", FOR_WIDTHS(to_even_lanes), 1, 1, LANES, RSD_OUT_EVEN},
};

static const rsd_transposer_list lane_transposers = {RSD_COUNT_OF(lane_items), lane_items,
                                                     &rsd_portable_transposers};
