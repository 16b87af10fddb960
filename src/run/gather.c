#include "run/gather.h"

#include "run/move.h"

enum {
    ROWS_AT_ONCE = 512
};

/* Turns the indices from this entry on into offsets in the source. */
static void find_rows(const rsd_worker *worker, int64_t entry, int64_t count, int64_t *rows)
{
    const rsd_indirection *take = worker->task->traits.gathered;
    const rsd_array *array = rsd_array_of(worker->job, take->operand);
    const char *data = rsd_locate_array(array, worker->operands);
    const int64_t step = worker->task->traits.index_step, extent = take->extent;
    const bool is_linear = rsd_is_linear(take);
    const int64_t stride = is_linear ? take->ranges->loops->stride[RSD_SOURCE] : 0;
    const bool is_plain = is_linear && rsd_max(extent, rsd_abs(stride)) <= INT32_MAX;
    if (is_plain && step == 1 && (array->dtype == RESTRIDE_I32 || array->dtype == RESTRIDE_I64)) {
        rsd_index_kernel *kernel = array->dtype == RESTRIDE_I32 ? worker->kernels->rows_of_i32
                                                                : worker->kernels->rows_of_i64;
        kernel(rows, data + entry * rsd_width(array->dtype), count, (int32_t)extent,
               (int32_t)stride);
        return;
    }
    rsd_read_integers(array->dtype, data, entry, step, count, rows);
    for (int64_t j = 0; j < count; j++) {
        const int64_t index = rsd_index_from_start(rows[j], extent);
        int64_t address[RSD_FIRST_PARAMETER] = {[RSD_SOURCE] = index * stride};
        if (!is_linear)
            (void)rsd_follow_index(take, index, RSD_SOURCE, RSD_SOURCE + 1, address);
        rows[j] = address[RSD_SOURCE];
    }
}

/* The byte shuffle that does what a gather of single elements from short runs would. */
typedef struct shuffle {
    rsd_shuffle tables;
    int64_t in_offsets[RSD_GATHERED_LANES], out_offsets[RSD_GATHERED_LANES];
    uint8_t masks[RSD_GATHERED_LANES * (RSD_GATHERED_LANES + 1) * RSD_LANE];
} shuffle;

/* The last lane on each side steps back, so that it ends with the cell. Spare inputs repeat it. */
static void make_shuffle(const rsd_worker *worker, const rsd_move *move, const int64_t *rows,
                         shuffle *s)
{
    const int64_t width = move->n[0], length = move->args.cell_length, step = move->args.in_step[2];
    const int64_t span = (length - 1) * step + worker->task->traits.gathered->extent * width;
    const int64_t size = length * move->n[1] * width;
    int inputs = (int)rsd_ceil_div(span, RSD_LANE);
    while (!worker->kernels->shuffle[inputs])
        inputs++;
    const int outputs = (int)rsd_ceil_div(size, RSD_LANE), each = (inputs + 1) * RSD_LANE;
    s->tables = (rsd_shuffle){inputs, outputs, length, s->in_offsets, s->out_offsets, s->masks};
    for (int i = 0; i < RSD_GATHERED_LANES; i++) {
        s->in_offsets[i] = rsd_min(i * RSD_LANE, span - RSD_LANE);
        s->out_offsets[i] = rsd_min(i * RSD_LANE, size - RSD_LANE);
    }

    uint8_t sources[RSD_GATHERED_LANES * RSD_LANE]; /* of each byte of output */
    int64_t to = 0;
    for (int64_t k = 0; k < length; k++) {
        for (int64_t j = 0; j < move->n[1]; j++) {
            for (int64_t byte = 0; byte < width; byte++)
                sources[to++] = (uint8_t)(k * step + rows[j] + byte);
        }
    }
    for (int o = 0; o < outputs; o++) {
        uint8_t *masks = s->masks + o * each;
        memset(masks, RSD_SHUFFLE_ZERO, (size_t)inputs * RSD_LANE);
        memset(masks + inputs * RSD_LANE, 0, RSD_LANE);
        for (int place = 0; place < RSD_LANE; place++) {
            const int from = sources[s->out_offsets[o] + place], input = from / RSD_LANE;
            masks[input * RSD_LANE + place] = (uint8_t)(from - s->in_offsets[input]);
        }
    }
}

static void call_shuffle(rsd_worker *worker, const rsd_move *gather, const int64_t *rows, char *out,
                         const char *in)
{
    shuffle s;
    make_shuffle(worker, gather, rows, &s);
    const rsd_move move = {
        .kernel = worker->kernels->shuffle[s.tables.inputs],
        .n = {gather->n[2], 1, 1},
        .args = {{gather->args.in_step[2]}, {gather->args.out_step[2]}, .shuffle = &s.tables},
        .loop_count = gather->loop_count,
        .loops = gather->loops};
    rsd_run_move(worker, &move, out, in);
}

/*
 * Finds `count` rows, and some more to prefetch. Past the last index, those repeat the first row.
 */
static void list_rows(const rsd_worker *worker, int64_t entry, int64_t count, int64_t ahead,
                      int64_t *rows)
{
    const rsd_box_traits *traits = &worker->task->traits;
    const int64_t last = entry + (count + ahead - 1) * traits->index_step;
    const int64_t known = last >= 0 && last < traits->gathered->entries ? count + ahead : count;
    find_rows(worker, entry, known, rows);
    for (int64_t j = known; j < count + ahead; j++)
        rows[j] = rows[0];
}

void rsd_run_gather(rsd_worker *worker, const rsd_move *move, char *out, int64_t first,
                    int64_t entry)
{
    int64_t rows[ROWS_AT_ONCE + RSD_MOST_ROWS_AHEAD];
    rsd_move part = *move;
    part.args.rows = rows;
    for (int64_t done = 0; done < move->n[1]; done += ROWS_AT_ONCE) {
        part.n[1] = rsd_min(move->n[1] - done, ROWS_AT_ONCE);
        list_rows(worker, entry + done * worker->task->traits.index_step, part.n[1],
                  move->args.rows_ahead, rows);
        char *to = out + done * move->args.out_step[1];
        if (worker->task->traits.in_packed)
            rsd_run_nibbles(worker, worker->kernels->gather_nibbles, &part, to, worker->source,
                            RSD_IN, first);
        else if (move->args.cell_length > 0)
            call_shuffle(worker, move, rows, out, worker->source + first);
        else
            rsd_run_move(worker, &part, to, worker->source + first);
    }
}
