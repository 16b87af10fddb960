#include "job/indices.h"

#include "index/boxes.h"

static int64_t read_index(const void *operands, const rsd_map *map, int operand, int64_t address)
{
    const rsd_array *array = rsd_array_of(rsd_job_of(map), operand);
    return rsd_read_integer(array->dtype, rsd_locate_array(array, operands), address);
}

rsd_index_reader rsd_reader_of(const rsd_bound_operands *operands)
{
    return (rsd_index_reader){read_index, operands};
}

bool rsd_resolve_takes(const rsd_box *box, const rsd_indirection *skipped,
                       const rsd_bound_operands *operands, int64_t *address)
{
    for (const rsd_indirection *take = box->indirection; take; take = take->next) {
        if (take == skipped)
            continue;
        const int64_t index = read_index(operands, box->map, take->operand, address[take->operand]);
        if (!rsd_follow_index(take, rsd_index_from_start(index, take->extent), 0,
                              box->map->operand_count, address))
            return false;
    }
    return true;
}

/* Later work changes a box in place, so each gets its own. */
static rsd_loop *own_loops(rsd_context *cx, const rsd_box *box)
{
    rsd_loop *loops = RSD_COPY(cx, rsd_loop, box->loops, box->loop_count);
    for (int i = 0; i < box->loop_count; i++)
        loops[i].stride = RSD_COPY(cx, int64_t, loops[i].stride, box->map->operand_count);
    return loops;
}

static bool spell_out(rsd_context *cx, const rsd_box *box, const rsd_bound_operands *operands,
                      rsd_boxes *plain)
{
    const int operand_count = box->map->operand_count;
    rsd_loop over_indices[RSD_MAX_LOOPS], others[RSD_MAX_LOOPS];
    rsd_box each = *box;
    each.indirection = NULL;
    each.loops = others;
    each.loop_count = 0;
    int count = 0;
    for (int i = 0; i < box->loop_count; i++) {
        if (rsd_moves_index(box->indirection, &box->loops[i]))
            over_indices[count++] = box->loops[i];
        else
            others[each.loop_count++] = box->loops[i];
    }
    if (plain->count + rsd_loops_size(over_indices, count) > RSD_MAX_BOXES)
        return false;

    int64_t index[RSD_MAX_LOOPS] = {0};
    int64_t *address = RSD_COPY(cx, int64_t, box->start, operand_count);
    do {
        rsd_box own = each;
        own.start = RSD_COPY(cx, int64_t, address, operand_count);
        if (!rsd_resolve_takes(box, NULL, operands, own.start))
            continue;
        own.loops = own_loops(cx, &each);
        plain->items = rsd_make_room(cx, plain->items, plain->count, sizeof own);
        plain->items[plain->count++] = own;
    } while (rsd_advance(over_indices, count, index, address, operand_count));
    return true;
}

bool rsd_spell_out_takes(rsd_context *cx, const rsd_bound_operands *operands, rsd_boxes *boxes)
{
    rsd_boxes plain = {0, NULL};
    for (int b = 0; b < boxes->count; b++) {
        if (!spell_out(cx, &boxes->items[b], operands, &plain))
            return false;
    }
    *boxes = plain;
    return true;
}
