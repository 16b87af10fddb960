/* Chooses a kernel's form. */
#include "gpu/write/program.h"
#include "gpu/write/tiling.h"

enum {
    MOST_TILED_BOXES = 16, /* each costs compile time and instruction cache */
    FEW_LINES = 4,         /* that one load of a warp may touch without slowing it */
    MANY_TILES = 256       /* with fewer, the launch takes longer than either form's work */
};

static rsd_box tail_as_box(rsd_context *cx, const rsd_job *job, const rsd_box *box)
{
    int64_t unit = rsd_unit_width(job->destination->element);
    rsd_box fill = {.fill = box->tail.fill,
                    .loop_count = 1,
                    .loops = RSD_NEW(cx, rsd_loop, box->loop_count + 1),
                    .start = RSD_ZEROS(cx, int64_t, job->map.operand_count),
                    .map = box->map};
    fill.start[RSD_DESTINATION] = box->start[RSD_DESTINATION] + box->tail.run;
    fill.loops[0] =
        (rsd_loop){box->tail.length / unit, RSD_ZEROS(cx, int64_t, job->map.operand_count)};
    fill.loops[0].stride[RSD_DESTINATION] = unit;
    for (int i = 0; i < box->loop_count; i++) {
        if (box->loops[i].stride[RSD_DESTINATION] >= box->tail.run)
            fill.loops[fill.loop_count++] = box->loops[i];
    }
    return fill;
}

/* A copy of the request's boxes, in which tails and row ends that cannot stay have become boxes. */
static rsd_boxes copy_boxes(const rsg_writer *w, bool for_tiles)
{
    const rsd_boxes *given = w->request->boxes;
    rsd_boxes boxes = {0, RSD_NEW(w->cx, rsd_box, rsd_max(2 * given->count, MOST_TILED_BOXES))};
    for (int b = 0; b < given->count; b++) {
        rsd_box box = given->items[b];
        if (box.tail.length > 0 && !(for_tiles && rsg_keeps_tail(&box))) {
            boxes.items[boxes.count++] = tail_as_box(w->cx, w->job, &box);
            box.tail = (rsd_tail){0};
        }
        boxes.items[boxes.count++] = box;
    }
    for (int b = 0; for_tiles && b < boxes.count; b++) {
        while (boxes.count < MOST_TILED_BOXES &&
               rsg_peel_row_end(w->request, w->cx, &boxes.items[b], &boxes.items[boxes.count]))
            boxes.count++;
    }
    return boxes;
}

/* Whether each index only moves the source, by a multiple of one stride. */
static bool takes_rows(const rsd_box *box)
{
    const rsd_indirection *take = box->indirection;
    if (take->next || box->fill != 0 || rsg_reads_packed(rsd_job_of(box->map)) ||
        !rsd_is_linear(take) || !rsd_serves_every_index(take))
        return false;
    for (int s = RSD_FIRST_PARAMETER; s < box->map->operand_count; s++) {
        if (s != rsd_taken_index(take->operand) &&
            (take->ranges->start[s] != 0 || take->ranges->loops->stride[s] != 0))
            return false;
    }
    return true;
}

/* The lines of the source that a warp reads from, if its threads write neighbouring words. */
static int lines_under_warp(const rsg_tiling *t, int64_t word)
{
    int count = 0;
    int64_t lines[RSG_WARP];
    for (int thread = 0; thread < RSG_WARP; thread++) {
        int64_t rest = (thread * word << t->packed[RSD_DESTINATION]) / t->width[RSD_DESTINATION];
        int64_t address = 0;
        for (const rsg_axis *axis = t->axes; axis < t->axes + t->axis_count; axis++) {
            address += rest % (axis->count + axis->padding) * rsd_abs(axis->stride[RSD_SOURCE]);
            rest /= axis->count + axis->padding;
        }
        lines[count] = address / (RSG_LINE << t->packed[RSD_SOURCE]);
        int seen = 0;
        while (lines[seen] != lines[count])
            seen++;
        count += seen == count;
    }
    return count;
}

/*
 * Where rows end inside sectors, several blocks write each such sector, and some of them long after
 * the others. A trace writes every sector once. Its arithmetic is too slow only for bytes that the
 * tiles would move in words. It also serves a take of single elements, whose rows stay in the
 * cache.
 */
static bool is_quicker_traced(const rsg_writer *w, const rsg_tiling *t)
{
    const rsd_element element = w->job->destination->element;
    const int word = rsg_bytes_of_traced_store(w);
    if (w->request->source_is_moved || word == 0 || element.width != rsd_unit_width(element) ||
        t->box->fill != 0 || t->blocks < MANY_TILES || lines_under_warp(t, word) > FEW_LINES)
        return false;
    const bool reads_singly = t->walk[RSD_SOURCE].lanes == 1;
    const bool moves_bytes = element.width == 1 && rsg_source_width(w->job) == 1;
    return (t->box->indirection && reads_singly && t->staged) ||
           (rsg_is_ragged(t, RSD_DESTINATION) && (!moves_bytes || t->walk[RSD_SOURCE].access == 1));
}

/* NULL if the boxes do not suit tiles. */
static const rsg_tiling *plan_tiles(rsg_writer *w)
{
    const rsg_request *request = w->request;
    if (!request->boxes || request->boxes->count > MOST_TILED_BOXES || request->window->pads_nibble)
        return NULL;
    for (int b = 0; b < request->boxes->count; b++) {
        if (request->boxes->items[b].indirection && !takes_rows(&request->boxes->items[b]))
            return NULL;
    }
    rsg_writer trial = *w;
    trial.boxes = copy_boxes(w, true);
    rsg_lay_out_parameters(&trial, false);
    rsg_tiling *tilings = RSD_NEW(w->cx, rsg_tiling, trial.boxes.count);
    const rsg_tiling *largest = NULL;
    for (int b = 0; b < trial.boxes.count; b++) {
        if (!rsg_plan_tiling(request, &trial.boxes.items[b], w->cx, &tilings[b]))
            return NULL;
        largest = !largest || tilings[b].blocks > largest->blocks ? &tilings[b] : largest;
    }
    if (largest && is_quicker_traced(w, largest))
        return NULL;
    *w = trial;
    return tilings;
}

bool rsg_suits_tiles(rsd_context *cx, const rsg_request *request)
{
    rsg_writer w = rsg_new_writer(cx, request);
    return plan_tiles(&w) != NULL;
}

rsg_program rsg_write_program(rsd_context *cx, const rsg_request *request)
{
    rsg_writer w = rsg_new_writer(cx, request);
    const rsg_tiling *tilings = plan_tiles(&w);
    const bool lists = !tilings && request->source_is_moved;
    if (lists)
        w.boxes = copy_boxes(&w, false);
    if (!tilings)
        rsg_lay_out_parameters(&w, !lists);
    const rsg_table table = lists ? rsg_make_table(&w) : (rsg_table){0};

    rsg_start_kernel(&w);
    if (tilings)
        return rsg_finish_kernel(&w, rsg_write_tiles(&w, tilings));
    return rsg_finish_kernel(&w, lists ? rsg_write_list(&w, table) : rsg_write_trace(&w));
}
