#include "schedule/moves/choose.h"

#include "schedule/moves/crowding.h"
#include "schedule/moves/strategy.h"

void rsd_put_in_order(rsd_move_request *m)
{
    rsd_sort_loops(m->loops, m->count, RSD_OUT);
    m->count = rsd_fuse_loops(m->loops, m->count, 2);
}

/* A short run that both sides share moves as one wider element. */
static void simplify(rsd_move_request *m)
{
    rsd_put_in_order(m);
    if (!rsd_starts_with_run(m, m->width))
        return;
    const int64_t run = m->loops[0].count * m->width;
    if (run == 2 || run == 4 || run == 8) {
        m->width = (int)run;
        m->loops++;
        m->count--;
    }
}

/* Of an op that fills the tails before the move. */
static int64_t tail_cost(const rsd_move_request *m)
{
    if (m->tail.length == 0)
        return 0;
    const int64_t runs = rsd_loops_size(m->loops, m->count) * m->width / m->tail.run;
    return runs * m->machine->tuning->copy_cost;
}

/* Whether a kernel goes down such rows a lane at a time. A transposition weighs that itself. */
static bool comes_back_to_crowded_lines(const rsd_move_request *m, const rsd_proposal *best)
{
    return best->kernel && best->own_loops == 1 &&
           (rsd_crowds_one_set(m->machine, m->loops, m->count, best->taken, RSD_IN) ||
            rsd_crowds_one_set(m->machine, m->loops, m->count, best->taken, RSD_OUT));
}

static void choose(rsd_move_request *m, rsd_proposal *best)
{
    simplify(m);
    best->cost = INT64_MAX;
    best->kernel = NULL;
    /* A non-temporal line is written once, so a tail has to be written together with its run. */
    if (m->stores != RSD_STORE_CACHED && m->tail.length > 0) {
        rsd_propose_spread(m, best);
        return;
    }
    if (m->only_copies) {
        rsd_propose_copy(m, best);
        return;
    }
    rsd_propose_copy(m, best);
    rsd_propose_broadcast(m, best);
    rsd_propose_transposition(m, best);
    rsd_propose_weave(m, best);

    /* Only the last two write tails themselves. */
    best->cost += tail_cost(m);
    rsd_propose_spread(m, best);
    rsd_propose_shuffle(m, best);
    if (comes_back_to_crowded_lines(m, best))
        best->cost *= m->machine->tuning->conflict_factor;
}

/*
 * How many of the first loops could run innermost. One whose rows crowd a set would evict each line
 * before the next short run could use it, as 512 rows that lie 256 bytes apart do.
 */
static int count_uncrowded(const rsd_move_request *m, const rsd_loop *loops, int count)
{
    for (int i = 1; i < count; i++) {
        for (int end = 0; end < 2; end++) {
            if (rsd_rows_in_set(m->machine, loops[i].stride[end], loops[i].count) >=
                m->machine->tuning->conflicting_rows)
                return i;
        }
    }
    return count;
}

/*
 * The loops that a proposal leaves, in the order in which they are best run. Returns their count.
 */
static int order_outer_loops(const rsd_move_request *m, const rsd_proposal *choice, rsd_loop *outer)
{
    int count = 0;
    for (int i = 0; i < m->count; i++) {
        if (!(choice->taken >> i & 1))
            outer[count++] = m->loops[i];
    }
    const bool moves_runs = !choice->prepare;
    if (moves_runs && m->out_is_cached)
        rsd_sort_loops(outer, count, RSD_IN);
    if (moves_runs && m->stores == RSD_STORE_CACHED && choice->n[0] < RSD_LINE)
        rsd_lengthen_inner_loop(outer, count_uncrowded(m, outer, count),
                                m->machine->tuning->short_loop);
    return count;
}

/* The kernel runs RSD_MOVE_LOOPS loops itself, so it takes the innermost of those that are left. */
static void share_loops(rsd_context *cx, const rsd_move_request *m, const rsd_proposal *choice,
                        rsd_move *move)
{
    rsd_loop *outer = RSD_NEW(cx, rsd_loop, m->count);
    int count = order_outer_loops(m, choice, outer);
    for (int i = 0; i < RSD_MOVE_LOOPS; i++) {
        move->n[i] = i < choice->own_loops ? choice->n[i] : 1;
        if (i < choice->own_loops || count == 0)
            continue;
        move->n[i] = outer->count;
        move->args.in_step[i] = outer->stride[RSD_IN];
        move->args.out_step[i] = outer->stride[RSD_OUT];
        outer++;
        count--;
    }
    move->loops = outer;
    move->loop_count = count;
}

static void adopt(rsd_context *cx, const rsd_move_request *m, const rsd_proposal *choice,
                  rsd_move *move)
{
    *move = (rsd_move){choice->name, .kernel = choice->kernel, .writes_tail = choice->writes_tail};
    if (choice->prepare)
        choice->prepare(cx, m, choice, move);
    share_loops(cx, m, choice, move);
}

int64_t rsd_move_cost(rsd_move_request request)
{
    rsd_proposal best;
    choose(&request, &best);
    return best.cost;
}

bool rsd_plan_move(rsd_context *cx, rsd_move_request *request, rsd_move *move)
{
    rsd_proposal best;
    choose(request, &best);
    assert(best.kernel || request->stores != RSD_STORE_CACHED);
    if (!best.kernel)
        return false;
    adopt(cx, request, &best, move);
    return true;
}

bool rsd_plan_stencil(rsd_context *cx, rsd_move_request *request, int64_t most, rsd_move *move)
{
    rsd_proposal best = {.cost = most};
    rsd_put_in_order(request);
    rsd_propose_spread(request, &best);
    if (best.kernel)
        adopt(cx, request, &best, move);
    return best.kernel != NULL;
}

void rsd_plan_copy(rsd_context *cx, const rsd_move_request *request, rsd_move *move)
{
    rsd_proposal copy;
    copy.cost = INT64_MAX;
    rsd_propose_copy(request, &copy);
    *move = (rsd_move){copy.name, .kernel = copy.kernel};
    share_loops(cx, request, &copy, move);
}
