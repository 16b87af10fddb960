/*
 * Transposition as a strategy. The longest span at each end makes a matrix, and tables say where
 * each of its rows lies. Every kernel of the instruction set that fits the rows is then weighed.
 */
#include "schedule/moves/crowding.h"
#include "schedule/moves/spans.h"

enum note {
    INPUT_LOOPS,
    SWATH,
    TRAITS
};

/* The matrix. Each array is by the end of the move. */
typedef struct geometry {
    const rsd_machine *machine;
    int width, log_width;
    int64_t bytes[2]; /* of a row */
    bool joined[2];   /* the rows lie side by side */
    bool even[2];     /* they all lie `across` apart */
    int64_t across[2];
    int64_t crowd[2]; /* the most rows that share a set, of all of them */
} geometry;

static void describe(rsd_writer *out, const rsd_move *move)
{
    if (move->args.swath > 0 && move->args.swath < move->n[1])
        rsd_write(out, ", in swaths of %lld", (long long)move->args.swath);
}

/* How far apart a span's first two elements lie at the other end. */
static int64_t stride_across(const rsd_move_request *m, const rsd_span *span)
{
    const rsd_span empty = rsd_empty_span(span->end);
    return m->loops[rsd_next_in_span(m, &empty, span->loops)].stride[rsd_other_end(span->end)];
}

/* Only the kernels that walk even rows take spans shorter than a vector, and read spare rows. */
static const int64_t *rows_of(rsd_context *cx, const rsd_move_request *m, const rsd_span *span,
                              bool has_spares)
{
    const int64_t *rows = rsd_crossing_rows(cx, m, span, 1);
    if (!has_spares || span->length * m->width >= RSD_LINE)
        return rows;
    int64_t *longer = RSD_NEW(cx, int64_t, span->length + 2 * RSD_SPARE_ROWS) + RSD_SPARE_ROWS;
    for (int64_t j = -RSD_SPARE_ROWS; j < span->length + RSD_SPARE_ROWS; j++)
        longer[j] = rows[rsd_min(rsd_max(j, 0), span->length - 1)];
    return longer;
}

static void prepare(rsd_context *cx, const rsd_move_request *m, const rsd_proposal *proposal,
                    rsd_move *move)
{
    const uint64_t input_loops = (uint64_t)proposal->notes[INPUT_LOOPS];
    const rsd_span in = {RSD_IN, input_loops, proposal->n[0]};
    const rsd_span out = {RSD_OUT, proposal->taken & ~input_loops, proposal->n[1]};
    if (proposal->notes[TRAITS] & (RSD_OUT_EVEN | RSD_STRIDED))
        move->args.out_step[0] = stride_across(m, &in);
    else
        move->args.out_rows = rows_of(cx, m, &in, proposal->notes[TRAITS] & RSD_IN_EVEN);
    if (proposal->notes[TRAITS] & (RSD_IN_EVEN | RSD_STRIDED))
        move->args.in_step[1] = stride_across(m, &out);
    else
        move->args.in_rows = rows_of(cx, m, &out, proposal->notes[TRAITS] & RSD_OUT_EVEN);
    move->args.swath = proposal->notes[SWATH];
    move->describe = describe;
}

static int64_t rows_in_set(const geometry *g, int end, int64_t rows)
{
    return rsd_min(rsd_rows_in_set(g->machine, g->across[end], rows), g->crowd[end]);
}

/* Whether the rows that cross a span lie side by side, each of `bytes`. */
static bool crossed_densely(const rsd_move_request *m, const rsd_span *span, int64_t bytes)
{
    for (int i = 0; i < m->count; i++) {
        const int64_t *stride = m->loops[i].stride;
        if (span->loops >> i & 1 &&
            stride[rsd_other_end(span->end)] * m->width != stride[span->end] * bytes)
            return false;
    }
    return true;
}

static bool input_conflicts(const geometry *g)
{
    return rows_in_set(g, RSD_IN, g->bytes[RSD_OUT] >> g->log_width) >=
           g->machine->tuning->conflicting_rows;
}

/* What a load takes beyond a short row has to lie in the rows after it, or in those before. */
static bool can_walk_input(const geometry *g, int64_t in_piece, int64_t out_piece)
{
    const int64_t spare_rows = rsd_min(g->bytes[RSD_OUT] - out_piece, out_piece) >> g->log_width;
    const int64_t beyond = in_piece - g->bytes[RSD_IN];
    return g->even[RSD_IN] && spare_rows >= 0 && !input_conflicts(g) &&
           (beyond <= 0 || spare_rows * g->across[RSD_IN] >= beyond);
}

/* What a store puts beyond a short row has to lie in the next one. */
static bool can_walk_output(const geometry *g, int64_t in_piece, int64_t out_piece)
{
    const int64_t row = g->bytes[RSD_OUT];
    return g->even[RSD_OUT] && g->bytes[RSD_IN] >= in_piece &&
           (row >= out_piece || (2 * row >= out_piece && g->joined[RSD_OUT]));
}

static bool can_run(const rsd_transposer *kernel, const geometry *g)
{
    const int64_t in = g->bytes[RSD_IN], out = g->bytes[RSD_OUT];
    const int64_t in_piece = kernel->in_lanes * RSD_LANE, out_piece = kernel->out_lanes * RSD_LANE;
    if (!kernel->by_width[g->log_width])
        return false;
    if (kernel->traits & RSD_IN_EVEN)
        return can_walk_input(g, in_piece, out_piece);
    if (kernel->traits & RSD_OUT_EVEN)
        return can_walk_output(g, in_piece, out_piece);
    if (in < in_piece || out < out_piece)
        return false;
    if (kernel->traits & RSD_STRIDED)
        return g->even[RSD_IN] && g->even[RSD_OUT];
    if (kernel->traits & RSD_IN_JOINED && (!g->joined[RSD_IN] || in != in_piece))
        return false;
    if (kernel->traits & RSD_OUT_JOINED && (!g->joined[RSD_OUT] || out != out_piece))
        return false;
    if (kernel->traits & RSD_NONTEMPORAL &&
        rsd_crowds_memory_channel(g->machine, g->across[RSD_OUT]))
        return false;
    /* The last piece steps back, and stays on a line only if the run of output is whole lines. */
    const int64_t run = kernel->traits & RSD_OUT_JOINED ? (in >> g->log_width) * out : out;
    return !(kernel->traits & RSD_NONTEMPORAL) || run % RSD_LINE == 0;
}

/* Whether it reads single lanes, and finishes a line of a few output rows at a time. */
static bool finishes_lines(const rsd_transposer *kernel)
{
    return kernel->in_lanes == 1 && kernel->out_lanes * RSD_LANE == RSD_LINE && kernel->lanes == 1;
}

/* Whether it stores to too many rows of one set in succession. A detour then costs less. */
static bool output_conflicts(const rsd_transposer *kernel, const geometry *g)
{
    if (kernel->traits & RSD_NONTEMPORAL || finishes_lines(kernel))
        return false;
    /* Some kernels go through all the rows before they come back, and so do the loops around. */
    const bool visits_all =
        kernel->in_lanes == 1 || kernel->traits & RSD_OUT_EVEN || g->bytes[RSD_OUT] < RSD_LINE;

    /* A kernel that takes fewer rows reads each line twice, which is as slow if lines are lost. */
    const rsd_tuning *tuning = g->machine->tuning;
    const int64_t read = rsd_min(g->bytes[RSD_OUT] >> g->log_width, tuning->reread_rows);
    const bool loses_lines = rows_in_set(g, RSD_IN, read) >= tuning->conflicting_rows;
    const int64_t piece = loses_lines ? RSD_LINE : kernel->in_lanes * RSD_LANE;
    const int64_t row = g->bytes[RSD_IN];
    const int64_t rows = (visits_all ? row : rsd_min(row, piece)) >> g->log_width;
    return rows_in_set(g, RSD_OUT, rows) >= tuning->conflicting_rows;
}

static int64_t scalar_cost(const geometry *g)
{
    const rsd_tuning *tuning = g->machine->tuning;
    const int64_t rows = g->bytes[RSD_IN] >> g->log_width,
                  length = g->bytes[RSD_OUT] >> g->log_width;
    return rows * (length * tuning->scalar_element_percent / 100 + tuning->scalar_row_cost);
}

/* The loads or stores for one vector, at an end that moves `lanes` of a row at once. */
static int accesses(const geometry *g, int end, const rsd_transposer *kernel, int revisit_percent)
{
    const int lanes = end == RSD_IN ? kernel->in_lanes : kernel->out_lanes;
    const int crossing_lanes = end == RSD_IN ? kernel->out_lanes : kernel->in_lanes;
    const int count = lanes == 1 ? kernel->lanes : 1;
    const int rows = (RSD_LANE >> g->log_width) * crossing_lanes;
    if (rows <= g->machine->tuning->spare_ways ||
        rows_in_set(g, end, rows) <= g->machine->tuning->spare_ways)
        return count;
    const int further_visits = RSD_LINE / RSD_LANE / lanes - 1;
    return count + revisit_percent * further_visits * count / 100;
}

/* Lanes come in powers of two, so a shift divides by them. */
static int64_t pieces_in(int64_t bytes, int lanes)
{
    return (bytes + lanes * RSD_LANE - 1) / RSD_LANE >> lanes / 2;
}

/* In half cycles. Only one that walks its input leaves out the stores that an edge would repeat. */
static int64_t even_cost(const rsd_transposer *kernel, const geometry *g)
{
    const rsd_tuning *tuning = g->machine->tuning;
    const bool walks_input = kernel->traits & RSD_IN_EVEN;
    const int64_t columns = pieces_in(g->bytes[RSD_IN], kernel->in_lanes);
    const int64_t bands = pieces_in(g->bytes[RSD_OUT], kernel->out_lanes);
    const int64_t loaded = columns * (kernel->in_lanes * RSD_LANE >> g->log_width);
    const int64_t stored = walks_input ? g->bytes[RSD_IN] >> g->log_width : loaded;
    const int64_t walks =
        walks_input ? columns + (g->bytes[RSD_IN] < kernel->in_lanes * RSD_LANE) : bands;
    const int loads = accesses(g, RSD_IN, kernel, tuning->reload_percent);
    const int stores = accesses(g, RSD_OUT, kernel, tuning->restore_percent);
    const int shuffles = 4 - g->log_width + kernel->lanes / 2;
    const int all_loads = loads + 1; /* the other end has a table */
    return bands * (loaded * (shuffles + all_loads) + stored * tuning->store_cost * stores) +
           walks * tuning->walk_cost;
}

/* Whether most of its loads and stores touch two lines. Bytes are bound by their shuffles. */
static bool straddles_lines(const rsd_transposer *kernel, const geometry *g)
{
    return kernel->lanes * RSD_LANE == RSD_LINE && g->width > 1 &&
           !(kernel->traits & RSD_OUT_JOINED) && g->across[RSD_IN] % RSD_LINE != 0 &&
           g->across[RSD_OUT] % RSD_LINE != 0;
}

static int64_t cost_of(const rsd_transposer *kernel, const geometry *g)
{
    if (kernel->lanes == 0)
        return scalar_cost(g);
    const rsd_tuning *tuning = g->machine->tuning;
    const int lanes = kernel->lanes;
    const bool is_symmetric = (kernel->in_lanes == 1) == (kernel->out_lanes == 1) || lanes == 1;
    const int shuffles_in_lanes = 4 - g->log_width;
    const int shuffles_across_lanes = is_symmetric ? lanes / 2 : lanes - 1;
    const int half_cycles =
        shuffles_in_lanes + shuffles_across_lanes +
        tuning->load_cost * accesses(g, RSD_IN, kernel, tuning->reload_percent) +
        tuning->store_cost * accesses(g, RSD_OUT, kernel, tuning->restore_percent) +
        (kernel->traits & RSD_STRIDED ? 0 : tuning->vector_cost);
    const int64_t pieces = pieces_in(g->bytes[RSD_IN], kernel->in_lanes) *
                           pieces_in(g->bytes[RSD_OUT], kernel->out_lanes);
    const int vectors =
        (RSD_LANE >> g->log_width) * kernel->in_lanes * kernel->out_lanes >> lanes / 2;
    const bool is_even = kernel->traits & (RSD_IN_EVEN | RSD_OUT_EVEN);
    int64_t cost = (is_even ? even_cost(kernel, g) : pieces * vectors * half_cycles) / 2;
    /* Tables would let one call take in the loops around a small matrix. */
    if (kernel->traits & RSD_STRIDED)
        cost += tuning->walk_cost / 2;
    if (straddles_lines(kernel, g))
        cost = cost * tuning->straddling_percent / 100;
    /* Single elements would visit the same lines still more often, which their cost leaves out. */
    if (finishes_lines(kernel))
        return rsd_min(cost, scalar_cost(g) - 1);
    return output_conflicts(kernel, g) ? tuning->conflict_factor * cost : cost;
}

/* A line that one column has begun has to be in the first-level cache still for the next. */
static int64_t even_swath(const rsd_transposer *kernel, const geometry *g, int64_t most)
{
    const int64_t rows = g->bytes[RSD_OUT] >> g->log_width;
    const int64_t swaths = rsd_ceil_div(rows, most);
    const int64_t piece = kernel->out_lanes * RSD_LANE >> g->log_width;
    return swaths > 1 ? rsd_min(rsd_round_up(rsd_ceil_div(rows, swaths), piece), rows) : 0;
}

/*
 * Input rows that conflict are read along, a swath of a few at a time, and not all of them across.
 */
static int64_t swath_of(const rsd_transposer *kernel, const geometry *g)
{
    const rsd_tuning *tuning = g->machine->tuning;
    const int64_t conflicting = tuning->conflicting_rows;
    const bool is_dense = rsd_abs(g->across[RSD_IN]) < tuning->dense_stride;
    if (kernel->traits & RSD_IN_EVEN)
        return even_swath(kernel, g, tuning->swath_rows);
    if (kernel->in_lanes <= 1 || kernel->out_lanes <= 1 ||
        kernel->traits & (RSD_NONTEMPORAL | RSD_IN_JOINED | RSD_OUT_EVEN))
        return 0;
    if (!input_conflicts(g))
        return even_swath(kernel, g, is_dense ? tuning->dense_swath_rows : tuning->swath_rows);
    if (rows_in_set(g, RSD_OUT, g->bytes[RSD_IN] >> g->log_width) < conflicting)
        return kernel->out_lanes * RSD_LANE >> g->log_width;
    /* Where the output conflicts too, each of its rows needs a pair of lines at a time. */
    const int64_t swath = rsd_max(2 * conflicting, 2 * RSD_LINE >> g->log_width);
    return (g->bytes[RSD_OUT] >> g->log_width) % swath == 0 ? swath : 0;
}

/* The shorter span has the first pick of each further loop. False if neither gets one. */
static bool lengthen_spans(const rsd_move_request *m, rsd_span *in, rsd_span *out)
{
    rsd_span *shorter = in->length < out->length ? in : out;
    rsd_span *longer = shorter == in ? out : in;
    return rsd_lengthen_span(m, shorter, longer) || rsd_lengthen_span(m, longer, shorter);
}

static void measure_rows(const rsd_move_request *m, const rsd_span *own, const rsd_span *crossing,
                         geometry *g)
{
    const int64_t bytes = own->length * m->width;
    g->bytes[own->end] = bytes;
    g->joined[own->end] = bytes < RSD_LINE && crossed_densely(m, crossing, bytes);
    g->even[own->end] = (crossing->loops & (crossing->loops - 1)) == 0;
    g->across[own->end] = stride_across(m, crossing);
    g->crowd[own->end] =
        rsd_rows_of_loops_in_set(m->machine, m->loops, m->count, crossing->loops, own->end, 0);
}

/* Weighs the kernels that have all the traits in `required`. */
static void propose_for(const rsd_move_request *m, rsd_span in, rsd_span out, unsigned required,
                        rsd_proposal *best)
{
    geometry g = {m->machine, m->width, .log_width = rsd_width_index(m->width)};
    measure_rows(m, &in, &out, &g);
    measure_rows(m, &out, &in, &g);
    const uint64_t taken = in.loops | out.loops;
    const int64_t turns = rsd_other_turns(m, taken);
    const unsigned wanted = m->stores == RSD_STORE_LINES ? RSD_NONTEMPORAL : 0;

    const rsd_transposer *winner = NULL;
    int64_t least = best->cost;
    for (const rsd_transposer_list *list = m->machine->kernels->transposers; list;
         list = list->narrower) {
        for (const rsd_transposer *k = list->items; k < list->items + list->count; k++) {
            if ((k->traits & (RSD_NONTEMPORAL | required)) != (wanted | required) ||
                !can_run(k, &g))
                continue;
            const int64_t cost = cost_of(k, &g) * turns;
            winner = cost < least ? k : winner;
            least = rsd_min(cost, least);
        }
    }
    if (!winner)
        return;
    *best = (rsd_proposal){.cost = least,
                           .name = winner->name,
                           .kernel = winner->by_width[g.log_width],
                           .taken = taken,
                           .own_loops = 2,
                           .n = {in.length, out.length},
                           .prepare = prepare,
                           .notes = {[INPUT_LOOPS] = (int64_t)in.loops,
                                     [SWATH] = swath_of(winner, &g),
                                     [TRAITS] = winner->traits}};
}

/* Longer spans have fewer edges, but with one loop each the rows need no tables. */
void rsd_propose_transposition(const rsd_move_request *m, rsd_proposal *best)
{
    rsd_span in = rsd_empty_span(RSD_IN), out = rsd_empty_span(RSD_OUT);
    if (m->stores == RSD_STORE_RAGGED || !rsd_lengthen_span(m, &out, &in) ||
        !rsd_lengthen_span(m, &in, &out))
        return;
    const rsd_span first_in = in, first_out = out;
    while (lengthen_spans(m, &in, &out))
        continue;
    propose_for(m, in, out, 0, best);
    if (in.loops != first_in.loops || out.loops != first_out.loops)
        propose_for(m, first_in, first_out, RSD_STRIDED, best);
}
