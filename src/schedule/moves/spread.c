/*
 * Spreading as a strategy. It serves where each vector of output has its bytes within a few lanes
 * of input: three channels that become a block of sixteen, every second element, or a short axis
 * that is repeated.
 *
 * The first loops make a period of the output, and a cell is one period or several. Every second u8
 * has periods of one byte, so with AVX2 a cell is 32 of them: one vector, made from four lanes.
 * A request with a stencil brings its period with it, and its loops only repeat that.
 *
 * A period may have gaps, if the move owns its surroundings. The spread then merges: it loads each
 * vector of output and keeps what is in the gaps. That is how narrow boxes share their lines.
 */
#include "schedule/moves/strategy.h"

enum {
    MOST_VECTORS = 64 /* in a cell */
};

enum note {
    INNER, /* how many loops make a period */
    ALONG, /* the loop along which the cell repeats */
    LENGTH /* the cell's share of that loop */
};

/* In place of an offset in the input. */
#define IN_GAP (RSD_FIXED_ZERO - 1)

typedef struct period {
    int inner;
    int64_t size;
    int64_t lead;      /* how far before the first element it starts */
    bool has_gaps;     /* that are not its own to write */
    int64_t low, high; /* the span of its input */
    bool is_traced;
    int64_t from[RSD_LONGEST_STENCIL]; /* for each of its bytes, as in a stencil */
} period;

typedef struct cell {
    period *period;
    int along;
    int64_t length, size;
    int64_t in_step, last_lane; /* from period to period; and the highest lane within its input */
    int vector_size, vectors;
    rsd_spread_kind kind;
} cell;

static void take_stencil(const rsd_stencil *stencil, period *p)
{
    const rsd_range span = rsd_span_of_stencil(stencil);
    *p = (period){0, stencil->size, .low = span.first, .high = span.end, .is_traced = true};
    memcpy(p->from, stencil->from, (size_t)stencil->size * sizeof *p->from);
}

/* False unless the first `inner` loops make a period that ends where the next one starts. */
static bool find_period(const rsd_move_request *m, int inner, period *p)
{
    if (m->stencil) {
        if (inner != 0)
            return false;
        take_stencil(m->stencil, p);
        return true;
    }
    int64_t span = rsd_with_tail(m, m->width), written = span;
    p->inner = inner;
    p->low = 0;
    p->high = m->width;
    p->is_traced = false;
    for (const rsd_loop *loop = m->loops; loop < m->loops + inner; loop++) {
        const int64_t reach = loop->stride[RSD_IN] * (loop->count - 1);
        span = rsd_with_tail(m, span + loop->stride[RSD_OUT] * (loop->count - 1));
        written = rsd_with_tail(m, written * loop->count);
        p->low += rsd_min(reach, 0);
        p->high += rsd_max(reach, 0);
    }
    if (span < m->tail.run || span > RSD_LONGEST_STENCIL)
        return false;
    const int64_t next = m->loops[inner].stride[RSD_OUT];
    const rsd_surroundings *around = &m->surroundings;
    const bool takes_gap = around->are_owned && next > span && next <= RSD_LINE &&
                           next - span <= around->before + around->after;
    p->size = takes_gap ? next : span;
    p->lead = rsd_min(p->size - span, around->before);
    p->has_gaps = written < p->size;
    return !p->has_gaps || around->are_owned;
}

static void trace_period(const rsd_move_request *m, period *p)
{
    int64_t index[RSD_MAX_LOOPS], at[2] = {[RSD_OUT] = p->lead, [RSD_IN] = 0}, written = 0;
    for (int64_t i = 0; i < p->size; i++)
        p->from[i] = IN_GAP;
    rsd_seek(m->loops, p->inner, 0, index, at, 2);
    do {
        for (int i = 0; i < m->width; i++)
            p->from[at[RSD_OUT] + i] = at[RSD_IN] + i;
        written += m->width;
        if (written != m->tail.run)
            continue;
        for (int64_t i = 0; i < m->tail.length; i++)
            p->from[at[RSD_OUT] + m->width + i] =
                rsd_fixed_byte(m->tail_value[i & (m->tail_width - 1)]);
        written = 0;
    } while (rsd_advance(m->loops, p->inner, index, at, 2));
    p->is_traced = true;
}

/* False if the kernels cannot run such a cell. */
static bool make_cell(const rsd_move_request *m, period *p, int along, int64_t length, cell *c)
{
    const rsd_loop *loop = &m->loops[along];
    const int64_t reach = loop->stride[RSD_IN] * (length - 1);
    *c = (cell){p,
                along,
                length,
                length * p->size,
                loop->stride[RSD_IN],
                p->high + rsd_max(reach, 0) - RSD_LANE,
                m->machine->kernels->lanes * RSD_LANE,
                .kind = p->has_gaps ? RSD_SPREAD_MERGING : RSD_SPREAD_CACHED};
    c->vectors = (int)rsd_ceil_div(c->size, c->vector_size);
    if (length > loop->count || c->size < c->vector_size || c->vectors > MOST_VECTORS ||
        c->last_lane < p->low + rsd_min(reach, 0))
        return false;
    if (m->stores == RSD_STORE_CACHED)
        return true;
    /* The last cell steps back, and has to start on a line too. */
    c->kind = RSD_SPREAD_NONTEMPORAL;
    return !p->has_gaps && c->size % RSD_LINE == 0 &&
           loop->count * loop->stride[RSD_OUT] % RSD_LINE == 0;
}

/* The last vector steps back, to end with the cell. */
static int64_t start_of(const cell *c, int vector)
{
    return rsd_min((int64_t)vector * c->vector_size, c->size - c->vector_size);
}

static void trace_vector(const cell *c, int vector, int64_t *from)
{
    const period *p = c->period;
    const int64_t start = start_of(c, vector);
    int64_t shift = start / p->size * c->in_step, at = start % p->size;
    for (int i = 0; i < c->vector_size; i++) {
        from[i] = p->from[at] < IN_GAP ? p->from[at] + shift : p->from[at];
        if (++at == p->size) {
            at = 0;
            shift += c->in_step;
        }
    }
}

/* Lists the fewest lanes that hold a vector's bytes. Gives up with a count of `most` + 1. */
static int find_lanes(const cell *c, const int64_t *from, int most, int64_t *lanes)
{
    int64_t covered = INT64_MIN;
    for (int count = 0; count <= most; count++) {
        int64_t lowest = IN_GAP;
        for (int i = 0; i < c->vector_size; i++)
            lowest = from[i] >= covered ? rsd_min(from[i], lowest) : lowest;
        if (lowest == IN_GAP)
            return count;
        lanes[count] = rsd_min(lowest, c->last_lane);
        covered = lanes[count] + RSD_LANE;
    }
    return most + 1;
}

/* Of the smallest kernel that serves the cell; or 0 if that would have more than `most`. */
static int count_inputs(const rsd_move_request *m, const cell *c, int most)
{
    if (!c->period->is_traced)
        trace_period(m, c->period);
    int inputs = 1;
    for (int v = 0; v < c->vectors && inputs <= most; v++) {
        int64_t from[RSD_LINE], lanes[RSD_SPREAD_INPUTS + 1];
        trace_vector(c, v, from);
        inputs = (int)rsd_max(inputs, find_lanes(c, from, most, lanes));
    }
    while (inputs <= most && !m->machine->kernels->spread[inputs][c->kind])
        inputs++;
    return inputs <= most ? inputs : 0;
}

static void write_vector(const cell *c, int vector, int inputs, int64_t *lanes, uint8_t *masks)
{
    const int size = c->vector_size;
    uint8_t *constants = masks + inputs * size, *kept = constants + size;
    int64_t from[RSD_LINE];
    trace_vector(c, vector, from);
    for (int i = find_lanes(c, from, inputs, lanes); i < inputs; i++)
        lanes[i] = c->last_lane;
    for (int i = 0; i < size; i++) {
        int input = 0;
        while (from[i] < IN_GAP && from[i] >= lanes[input] + RSD_LANE)
            input++;
        constants[i] = 0;
        if (from[i] == IN_GAP)
            kept[i] = (uint8_t)(i % RSD_LANE);
        else if (from[i] >= RSD_FIXED_ZERO)
            constants[i] = (uint8_t)(from[i] - RSD_FIXED_ZERO);
        else
            masks[input * size + i] = (uint8_t)(from[i] - lanes[input]);
    }
}

static void describe(rsd_writer *out, const rsd_move *move)
{
    const rsd_spread *s = move->args.spread;
    rsd_write(out, ", cells of %d, each from %d lanes", s->vectors, s->inputs);
}

static void prepare(rsd_context *cx, const rsd_move_request *m, const rsd_proposal *proposal,
                    rsd_move *move)
{
    period p;
    cell c;
    (void)find_period(m, (int)proposal->notes[INNER], &p);
    (void)make_cell(m, &p, (int)proposal->notes[ALONG], proposal->notes[LENGTH], &c);
    const int inputs = count_inputs(m, &c, RSD_SPREAD_INPUTS);
    const int each = (inputs + (p.has_gaps ? 2 : 1)) * c.vector_size;
    int64_t *in_offsets = RSD_NEW(cx, int64_t, c.vectors * inputs);
    int64_t *out_offsets = RSD_NEW(cx, int64_t, c.vectors);
    uint8_t *masks = RSD_NEW(cx, uint8_t, c.vectors * each + RSD_LINE);
    masks += -(uintptr_t)masks % RSD_LINE;
    memset(masks, RSD_SHUFFLE_ZERO, (size_t)c.vectors * (size_t)each);
    for (int v = 0; v < c.vectors; v++) {
        out_offsets[v] = start_of(&c, v) - p.lead;
        write_vector(&c, v, inputs, in_offsets + v * inputs, masks + v * each);
    }
    rsd_spread *s = RSD_NEW(cx, rsd_spread, 1);
    *s = (rsd_spread){inputs, c.vectors, c.length, in_offsets, out_offsets, masks};
    move->args.spread = s;
    move->describe = describe;
    move->args.in_step[0] = m->loops[c.along].stride[RSD_IN];
    move->args.out_step[0] = m->loops[c.along].stride[RSD_OUT];
}

static void propose_cell(const rsd_move_request *m, period *p, int along, int64_t length,
                         rsd_proposal *best)
{
    static const char *const names[] = {[RSD_SPREAD_CACHED] = "spread",
                                        [RSD_SPREAD_NONTEMPORAL] = "spread and stream",
                                        [RSD_SPREAD_MERGING] = "merge"};
    cell c;
    if (!make_cell(m, p, along, length, &c))
        return;
    const rsd_tuning *tuning = m->machine->tuning;
    const uint64_t taken = (rsd_bit(p->inner) - 1) | rsd_bit(along);
    const int64_t columns = rsd_other_turns(m, taken) * c.vectors;
    const int64_t vectors = columns * rsd_ceil_div(m->loops[along].count, length);
    const int64_t fixed = columns * tuning->spread_start_cost +
                          vectors * (tuning->spread_vector_cost + (p->has_gaps ? 1 : 0));
    const int most = (int)rsd_min(rsd_max(best->cost - 1 - fixed, 0) / vectors, RSD_SPREAD_INPUTS);
    const int inputs = most > 0 ? count_inputs(m, &c, most) : 0;
    if (inputs > 0)
        *best = (rsd_proposal){fixed + vectors * inputs,
                               names[c.kind],
                               m->machine->kernels->spread[inputs][c.kind],
                               taken,
                               .own_loops = 1,
                               .n = {m->loops[along].count},
                               .writes_tail = m->tail.length > 0,
                               .prepare = prepare,
                               .notes = {[INNER] = p->inner, [ALONG] = along, [LENGTH] = length}};
}

/* Several times `length`, if its input would not fill a lane. */
static int64_t long_enough(const period *p, int64_t in_step, int64_t length)
{
    const int64_t lacking = RSD_LANE - (p->high - p->low);
    if (lacking <= 0 || in_step == 0)
        return length;
    return rsd_round_up(rsd_ceil_div(lacking, rsd_abs(in_step)) + 1, length);
}

/* Periods side by side make cells that fill their vectors exactly, or that just fill one. */
static void propose_cells(const rsd_move_request *m, period *p, rsd_proposal *best)
{
    const int64_t *step = m->loops[p->inner].stride;
    if (step[RSD_OUT] == p->size) {
        const int64_t unit =
            m->stores == RSD_STORE_CACHED ? m->machine->kernels->lanes * RSD_LANE : RSD_LINE;
        const int64_t exactly = long_enough(p, step[RSD_IN], unit / rsd_gcd(unit, p->size));
        const int64_t just = long_enough(p, step[RSD_IN], rsd_ceil_div(unit, p->size));
        propose_cell(m, p, p->inner, exactly, best);
        if (just != exactly && just > 1)
            propose_cell(m, p, p->inner, just, best);
    }
    int longest = p->inner;
    for (int i = p->inner; i < m->count; i++)
        longest = m->loops[i].count > m->loops[longest].count ? i : longest;
    propose_cell(m, p, longest, 1, best);
}

void rsd_propose_spread(const rsd_move_request *m, rsd_proposal *best)
{
    if (m->stores == RSD_STORE_RAGGED || !rsd_may_repay_masks(m, best))
        return;
    for (int inner = 0; inner < m->count; inner++) {
        period p;
        if (find_period(m, inner, &p))
            propose_cells(m, &p, best);
        const int64_t step = m->loops[inner].stride[RSD_OUT];
        if (step < 0 || step > RSD_LONGEST_STENCIL)
            return;
    }
}
