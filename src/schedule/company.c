#include "schedule/company.h"

#include "schedule/pairs.h"

bool rsd_box_only_moves(const rsd_box *box)
{
    return !rsd_box_converts(box) &&
           (box->fill != 0 || !rsd_job_of(box->map)->source->element.packed);
}

/* A transposition needs tiles of another shape than a few periods have. */
static bool keeps_order(const rsd_box *box, int inner)
{
    int64_t last = 0;
    for (int i = 0; i < rsd_max(inner, 1); i++) {
        const int64_t stride = rsd_abs(box->loops[i].stride[RSD_SOURCE]);
        if (stride != 0 && stride < last)
            return false;
        last = rsd_max(last, stride);
    }
    const int64_t next = rsd_abs(box->loops[inner].stride[RSD_SOURCE]);
    for (int i = inner + 1; i < box->loop_count; i++) {
        const int64_t stride = rsd_abs(box->loops[i].stride[RSD_SOURCE]);
        if (stride != 0 && stride < rsd_min(rsd_max(next, last), RSD_LINE))
            return false;
    }
    return next == 0 || next >= last;
}

static bool have_same_periods(const rsd_box *a, const rsd_box *b, int64_t period)
{
    const int in_a = rsd_loops_within(a, period), in_b = rsd_loops_within(b, period);
    if (a->loop_count - in_a != b->loop_count - in_b)
        return false;
    for (int i = 0; i < a->loop_count - in_a; i++) {
        const rsd_loop *x = &a->loops[in_a + i], *y = &b->loops[in_b + i];
        if (x->count != y->count || x->stride[RSD_DESTINATION] != y->stride[RSD_DESTINATION])
            return false;
    }
    return true;
}

rsd_share rsd_share_in(const rsd_box *box, int64_t start, int64_t period)
{
    const rsd_tail *tail = &box->tail;
    const int inner = rsd_loops_within(box, period);
    const int64_t offset = box->start[RSD_DESTINATION] - start;
    int64_t run =
        tail->length > 0 ? tail->run + tail->length : rsd_unit_of(box->map->element_width);
    int64_t runs = 1, end = offset + run, strides = offset | period;
    for (const rsd_loop *loop = box->loops; loop < box->loops + inner; loop++) {
        const int64_t stride = loop->stride[RSD_DESTINATION];
        if (rsd_is_in_run(loop, tail))
            continue;
        end += stride * (loop->count - 1);
        if (runs == 1 && stride == run) {
            run *= loop->count;
        } else {
            runs *= loop->count;
            strides |= stride;
        }
    }
    return (rsd_share){run * runs, end, (run | strides) % RSD_LINE == 0, run < RSD_LINE,
                       run < RSD_LANE && runs * RSD_LINE > period};
}

/* Makes two loops of one, if that gives the box a loop with this stride. */
static void split_at(rsd_context *cx, rsd_box *box, int64_t stride)
{
    const int at = rsd_loops_within(box, stride) - 1, operands = box->map->operand_count;
    if (at < 0 || stride % box->loops[at].stride[RSD_DESTINATION] != 0)
        return;
    const rsd_loop whole = box->loops[at];
    const int64_t turns = stride / whole.stride[RSD_DESTINATION];
    if (turns >= whole.count || whole.count % turns != 0)
        return;
    rsd_loop *loops = RSD_NEW(cx, rsd_loop, box->loop_count + 1);
    for (int i = 0; i < box->loop_count; i++)
        loops[i > at ? i + 1 : i] = box->loops[i];
    loops[at].count = turns;
    loops[at + 1] = (rsd_loop){whole.count / turns, RSD_NEW(cx, int64_t, operands)};
    for (int s = 0; s < operands; s++)
        loops[at + 1].stride[s] = whole.stride[s] * turns;
    box->loops = loops;
    box->loop_count++;
}

/* Loops may have fused in one box and not in another, whose source has gaps between its rows. */
static void match_loops(rsd_context *cx, rsd_company *c, int64_t period)
{
    for (int i = 0; i < c->count; i++) {
        const rsd_box box = c->boxes[i];
        for (int k = rsd_loops_within(&box, period); k < box.loop_count; k++) {
            for (int other = 0; other < c->count; other++)
                split_at(cx, &c->boxes[other], box.loops[k].stride[RSD_DESTINATION]);
        }
    }
}

bool rsd_find_company(rsd_context *cx, rsd_boxes boxes, int64_t period, rsd_company *c)
{
    const int64_t start = boxes.items->start[RSD_DESTINATION];
    *c = (rsd_company){.only_moves = true, .keeps_pairs = true, .has_whole_lines = true};
    for (int b = 0; b < boxes.count; b++) {
        const int64_t offset = boxes.items[b].start[RSD_DESTINATION] - start;
        if (offset < 0 || offset >= period)
            continue;
        if (c->count == RSD_MAX_BUNDLE || boxes.items[b].indirection)
            return false;
        c->members[c->count] = b;
        c->boxes[c->count++] = boxes.items[b];
    }
    if (c->count == 0)
        return false;
    match_loops(cx, c, period);
    c->periods = c->boxes->loops[rsd_loops_within(c->boxes, period)];
    int64_t filled = 0;
    for (const rsd_box *box = c->boxes; box < c->boxes + c->count; box++) {
        const rsd_share own = rsd_share_in(box, start, period);
        if (own.end > period || !have_same_periods(c->boxes, box, period) ||
            !keeps_order(box, rsd_loops_within(box, period)))
            return false;
        filled += own.bytes;
        c->only_moves &= rsd_box_only_moves(box);
        c->keeps_pairs &= rsd_keeps_pairs(box);
        c->has_whole_lines &= own.has_whole_lines;
        c->has_short_runs |= own.has_short_runs;
        c->converts |= rsd_box_converts(box);
        c->is_narrow |= own.is_narrow;
    }
    return filled == period && c->count > 1;
}
