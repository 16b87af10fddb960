/* The first move brings a long loop innermost, or takes a short one out of the way. */
#include "schedule/moves/detour.h"

#include "schedule/moves/choose.h"

/* The cost with one side's strides replaced, unless `strides` is NULL. */
static int64_t cost_with(rsd_move_request m, int side, const int64_t *strides)
{
    rsd_loop loops[RSD_MAX_LOOPS];
    int64_t both[RSD_MAX_LOOPS][2];
    for (int i = 0; i < m.count; i++) {
        loops[i] = (rsd_loop){m.loops[i].count, both[i]};
        for (int s = 0; s < 2; s++)
            both[i][s] = strides && s == side ? strides[i] : m.loops[i].stride[s];
    }
    m.loops = loops;
    if (strides && side == RSD_OUT) {
        m.tail = (rsd_tail){0};
        m.surroundings.are_owned = false;
    }
    return rsd_move_cost(m);
}

/* Dense in `order`, but with the loop `moved` at the inner or the outer end. */
static void lay_out(const rsd_move_request *m, const int *order, int moved, bool inward,
                    int64_t *strides)
{
    int64_t size = inward ? m->width * m->loops[moved].count : m->width;
    for (int i = 0; i < m->count; i++) {
        if (order[i] == moved)
            continue;
        strides[order[i]] = size;
        size *= m->loops[order[i]].count;
    }
    strides[moved] = inward ? m->width : size;
}

bool rsd_find_detour(const rsd_move_request *m, int tenths, int64_t *strides)
{
    static const struct {
        int side; /* whose order the other loops keep */
        bool inward;
    } ways[] = {{RSD_OUT, true}, {RSD_OUT, false}, {RSD_IN, false}};

    const rsd_tuning *tuning = m->machine->tuning;
    const int64_t direct = cost_with(*m, RSD_OUT, NULL) / 10 * tenths;
    if (direct < rsd_loops_size(m->loops, m->count) * m->width / tuning->memory_pace)
        return false;
    int64_t least = direct;
    for (int w = 0; w < RSD_COUNT_OF(ways); w++) {
        int order[RSD_MAX_LOOPS];
        rsd_order_loops(m->loops, m->count, ways[w].side, order);
        for (int moved = 0; moved < m->count; moved++) {
            int64_t between[RSD_MAX_LOOPS];
            lay_out(m, order, moved, ways[w].inward, between);
            int64_t cost = cost_with(*m, RSD_OUT, between);
            cost += cost < least ? cost_with(*m, RSD_IN, between) : 0;
            if (cost >= least)
                continue;
            least = cost;
            memcpy(strides, between, (size_t)m->count * sizeof *strides);
        }
    }
    return least < direct;
}
