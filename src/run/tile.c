#include "run/tile.h"

#include "run/conversion.h"
#include "run/gather.h"
#include "run/move.h"

/* Addresses are added separately, since a packed side counts them in nibbles. */
static const char *base_of(const rsd_worker *worker, rsd_site site)
{
    switch (site.operand) {
    case RSD_SCRATCH:
        return worker->scratch;
    case RSD_TAIL:
        return worker->job->fills[worker->task->box.tail.fill].bytes;
    case RSD_DESTINATION:
        return worker->destination;
    case RSD_SOURCE:
        return worker->source;
    default:
        return rsd_locate_array(rsd_array_of(worker->job, site.operand), worker->operands);
    }
}

static int64_t offset_of(rsd_site site, const int64_t *address)
{
    return site.offset + (site.operand < 0 ? 0 : address[site.operand]);
}

static void run_move(rsd_worker *worker, const rsd_tile_op *op, const int64_t *address)
{
    const rsd_move *move = &op->move;
    char *out = op->ends[RSD_OUT].operand == RSD_SCRATCH ? worker->scratch : worker->destination;
    const char *in = base_of(worker, op->ends[RSD_IN]);
    const int64_t to = offset_of(op->ends[RSD_OUT], address);
    const int64_t from = offset_of(op->ends[RSD_IN], address);
    if (op->kind == RSD_OP_MOVE)
        rsd_run_move(worker, move, out + to, in + from);
    else if (op->kind == RSD_OP_UNPACK)
        rsd_run_nibbles(worker, worker->kernels->unpack, move, out + to, in, RSD_IN, from);
    else
        rsd_run_nibbles(worker, worker->pack, move, out, in + from, RSD_OUT, to);
}

static void run_gather(rsd_worker *worker, const rsd_tile_op *op, const int64_t *address)
{
    char *out = op->ends[RSD_OUT].operand == RSD_SCRATCH ? worker->scratch : worker->destination;
    rsd_run_gather(worker, &op->move, out + offset_of(op->ends[RSD_OUT], address),
                   address[RSD_SOURCE], address[worker->task->traits.gathered->operand]);
}

static void run_decoding(rsd_worker *worker, const rsd_tile_op *op, const int64_t *address)
{
    const char *in = base_of(worker, op->ends[RSD_IN]) + offset_of(op->ends[RSD_IN], address);
    rsd_apply_routine(rsd_array_of(worker->job, op->parameter)->decoder,
                      worker->scratch + op->ends[RSD_OUT].offset, in, op->move.n[0], NULL, NULL);
}

static void run_conversion(rsd_worker *worker, const rsd_tile_op *op, const int64_t *address)
{
    rsd_stretch stretch;
    stretch.op = op;
    stretch.nontemporal = op->conversion->nontemporal;
    for (int s = 0; s < worker->job->map.operand_count; s++) {
        stretch.bases[s] = base_of(worker, op->conversion->sites[s]);
        stretch.offsets[s] = offset_of(op->conversion->sites[s], address);
    }
    rsd_run_conversion(worker, &stretch);
}

static bool is_still_ready(const rsd_worker *worker, const rsd_pipeline *pipeline, int parameter,
                           const int64_t *address)
{
    return parameter != 0 && worker->last_pipeline == pipeline &&
           worker->last_address[parameter] == address[parameter];
}

/* Whether scratch still has this very tile, from the one before. */
static bool is_repeat(const rsd_worker *worker, const rsd_pipeline *pipeline,
                      const int64_t *address)
{
    if (!worker->task->traits.repeats || !pipeline->ends_from_scratch)
        return false;
    for (int s = RSD_SOURCE; s < worker->job->map.operand_count; s++) {
        if (!is_still_ready(worker, pipeline, s, address))
            return false;
    }
    return true;
}

void rsd_run_tile(rsd_worker *worker, const rsd_pipeline *pipeline, const int64_t *address)
{
    const int first = is_repeat(worker, pipeline, address) ? pipeline->count - 1 : 0;
    for (int i = first; i < pipeline->count; i++) {
        const rsd_tile_op *op = &pipeline->ops[i];
        if (is_still_ready(worker, pipeline, op->parameter, address))
            continue;
        switch (op->kind) {
        case RSD_OP_MOVE:
        case RSD_OP_UNPACK:
        case RSD_OP_PACK:
            run_move(worker, op, address);
            break;
        case RSD_OP_GATHER:
            run_gather(worker, op, address);
            break;
        case RSD_OP_DECODE:
            run_decoding(worker, op, address);
            break;
        case RSD_OP_CONVERT:
            run_conversion(worker, op, address);
            break;
        }
    }
    worker->last_pipeline = pipeline;
    for (int s = RSD_SOURCE; s < worker->job->map.operand_count; s++)
        worker->last_address[s] = address[s];
}
