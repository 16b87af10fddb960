/*
 * Weaving, or interleaving, as a strategy: a few long rows, the strands, whose elements take turns
 * on the other side, as the nine taps of a 3x3 kernel do. A group is the piece of each strand that
 * a kernel weaves by itself. There are two ways.
 *
 * By masks, for an odd number of strands. A group is one lane of each. A strand's elements then all
 * have different places in the woven lanes. So selections bring them into one lane without moving
 * them from those places, and a single shuffle puts them in order. An instruction set of one lane
 * also weaves 2, 3 or 4 strands, as the channels of a pixel are, and needs no masks for those
 * (kernels/generic/structures.h).
 *
 * By permutes, for any number, where one instruction takes words from two vectors. A group is two
 * lanes of each strand. Zipping the two halves of a group's N elements moves the one at place i to
 * 2i modulo N - 1. So if a strand has 2^b elements there, b rounds of that part the strands, and b
 * rounds of unzipping weave them. For f32 that is 3 permutes for each vector.
 */
#include "schedule/moves/spans.h"

enum note {
    WOVEN_END,
    PERMUTES
};

/* The short rows at the woven end, and the strands at the other. */
typedef struct weave_shape {
    rsd_span taps, strand;
} weave_shape;

static int64_t elements_in_group(const rsd_move_request *m, bool permutes)
{
    return (permutes ? 2 * RSD_LANE : RSD_LANE) >> rsd_width_index(m->width);
}

static rsd_move_kernel *kernel_for(const rsd_move_request *m, int64_t strands, int woven_end,
                                   bool permutes)
{
    const rsd_kernels *kernels = m->machine->kernels;
    return (permutes ? kernels->weave_by_permutes : kernels->weave)[strands][woven_end == RSD_IN];
}

static bool find_shape(const rsd_move_request *m, int woven_end, bool permutes, weave_shape *shape)
{
    rsd_span *taps = &shape->taps, *strand = &shape->strand;
    *taps = rsd_empty_span(woven_end);
    *strand = rsd_empty_span(rsd_other_end(woven_end));
    const int first = rsd_next_in_span(m, strand, ~UINT64_C(0));
    if (first < 0)
        return false;
    const int64_t pitch = m->loops[first].stride[woven_end];
    const int64_t strands = pitch >> rsd_width_index(m->width);
    if (strands < 1 || strands > RSD_MOST_STRANDS || !kernel_for(m, strands, woven_end, permutes))
        return false;
    (void)rsd_lengthen_span(m, strand, taps);
    while (taps->length * m->width < pitch) {
        if (!rsd_lengthen_span(m, taps, strand))
            return false;
    }
    /* A group must not reach from one turn of a further loop into the next. */
    bool may_grow = m->loops[first].count % elements_in_group(m, permutes) == 0;
    while (may_grow)
        may_grow = rsd_lengthen_span(m, strand, taps);
    return taps->length * m->width == pitch &&
           strand->length * m->width >= m->machine->kernels->lanes * RSD_LANE;
}

static void write_masks(rsd_weave *weave, int width, bool parts)
{
    const int strands = weave->count, side = RSD_LANE / width;
    for (int round = 0; round < RSD_WEAVE_ROUNDS; round++) {
        for (int byte = 0; byte < RSD_LANE; byte++)
            weave->turns[round][byte] = byte / width % strands >> round & 1 ? 0xFF : 0;
    }
    for (int s = 0; s < strands; s++) {
        weave->lanes[s * side % strands] = s * RSD_LANE;
        for (int byte = 0; byte < RSD_LANE; byte++) {
            const int woven = (byte / width * strands + s) % side * width + byte % width;
            weave->masks[s][parts ? byte : woven] = (uint8_t)(parts ? woven : byte);
        }
    }
}

/*
 * A zip takes the low or the high half of each of its two inputs, and its picks are by the first
 * one's. An unzip takes their even or their odd elements, and its picks are by how many are odd.
 */
static int64_t picked_element(int strands, int pick, int64_t element, int64_t side, bool parts)
{
    const int64_t second = 2 * side; /* a vector holds two groups */
    if (parts && element % 2 == 0)
        return pick % 2 * side / 2 + element / 2;
    if (parts)
        return second + (strands + pick) % 2 * side / 2 + element / 2;
    return element < side / 2 ? 2 * element + pick / 2 : second + 2 * element - side + (pick > 0);
}

static void write_picks(rsd_weave *weave, int64_t side, bool parts)
{
    const int words = weave->width / 2;
    for (int pick = 0; pick < RSD_COUNT_OF(weave->picks); pick++) {
        for (int64_t element = 0; element < side; element++) {
            const int64_t from = picked_element(weave->count, pick, element, side, parts);
            for (int word = 0; word < words; word++) {
                uint16_t *place = &weave->picks[pick][element * words + word];
                place[0] = (uint16_t)(from * words + word);
                place[side * words] = (uint16_t)((from + side) * words + word);
            }
        }
    }
}

static void describe(rsd_writer *out, const rsd_move *move)
{
    rsd_write(out, ", %d strands", move->args.weave->count);
}

static void prepare(rsd_context *cx, const rsd_move_request *m, const rsd_proposal *proposal,
                    rsd_move *move)
{
    const int woven_end = (int)proposal->notes[WOVEN_END];
    weave_shape shape;
    const bool permutes = proposal->notes[PERMUTES];
    (void)find_shape(m, woven_end, permutes, &shape);
    rsd_weave *weave = RSD_ZEROS(cx, rsd_weave, 1);
    weave->count = (int)shape.taps.length;
    weave->width = m->width;
    weave->strands = rsd_crossing_rows(cx, m, &shape.taps, 1);
    weave->groups = rsd_crossing_rows(cx, m, &shape.strand, elements_in_group(m, permutes));
    if (permutes)
        write_picks(weave, elements_in_group(m, permutes), woven_end == RSD_IN);
    else
        write_masks(weave, m->width, woven_end == RSD_IN);
    move->args.weave = weave;
    move->describe = describe;
}

/* In half cycles. */
static int64_t vector_cost(const rsd_move_request *m, int64_t strands, bool permutes)
{
    const rsd_tuning *tuning = m->machine->tuning;
    if (permutes)
        return tuning->permuted_vector_cost + (m->width == 2 ? 4 : 3) * tuning->permute_cost;
    const int64_t selections = strands > 8 ? 4 : 3;
    const int64_t masking =
        strands <= RSD_MOST_CHANNELS ? 0 : m->machine->kernels->lanes + selections / 2;
    return 2 * (masking + tuning->weave_strand_cost);
}

static void propose_at_end(const rsd_move_request *m, int woven_end, bool permutes,
                           rsd_proposal *best)
{
    static const char *const names[2][2] = {{"weave", "unweave"},
                                            {"weave by permutes", "unweave by permutes"}};
    weave_shape shape;
    if (!find_shape(m, woven_end, permutes, &shape))
        return;
    const int64_t strands = shape.taps.length, size = shape.strand.length * m->width;
    /* Eight f32 are half a vector, which a transposition moves as fast. */
    if (permutes && strands * m->width == 2 * RSD_LANE)
        return;
    const uint64_t taken = shape.taps.loops | shape.strand.loops;
    const int64_t vectors = strands * rsd_ceil_div(size, m->machine->kernels->lanes * RSD_LANE);
    const int64_t call =
        vectors * vector_cost(m, strands, permutes) / 2 + m->machine->tuning->weave_start_cost;
    const int64_t cost = call * rsd_other_turns(m, taken);
    if (cost < best->cost)
        *best = (rsd_proposal){.cost = cost,
                               .name = names[permutes][woven_end == RSD_IN],
                               .kernel = kernel_for(m, strands, woven_end, permutes),
                               .taken = taken,
                               .own_loops = 1,
                               .n = {size},
                               .prepare = prepare,
                               .notes = {[WOVEN_END] = woven_end, [PERMUTES] = permutes}};
}

void rsd_propose_weave(const rsd_move_request *m, rsd_proposal *best)
{
    if (m->stores != RSD_STORE_CACHED)
        return;
    const bool may_permute = (m->width == 2 || m->width == 4) &&
                             m->machine->kernels->weave_by_permutes[RSD_MOST_STRANDS][0];
    for (int permutes = 0; permutes <= may_permute; permutes++) {
        propose_at_end(m, RSD_OUT, permutes, best);
        propose_at_end(m, RSD_IN, permutes, best);
    }
}
