#include "job/halves.h"

static bool attaches_source(const rsd_primitive *primitive)
{
    return primitive->kind == RSD_ATTACH && primitive->operand == RSD_SOURCE;
}

bool rsd_can_be_halved(const rsd_job *job)
{
    return !job->map.concat && !rsd_chain_has(&job->map.chain, RSD_TAKE);
}

int rsd_source_position(const rsd_job *job)
{
    int position = 0;
    while (!attaches_source(&job->map.chain.primitives[position]))
        position++;
    return position;
}

rsd_shape rsd_shape_at(const rsd_job *job, int position)
{
    const rsd_chain *chain = &job->map.chain;
    return position < chain->count ? chain->primitives[position].in : chain->shape;
}

/*
 * A dense array, row-major but for the axis that is `outermost`. Packed elements get a byte each,
 * so that no two windows of it share one.
 */
static const restride_layout *array_like(rsd_context *cx, const restride_layout *end,
                                         rsd_shape shape, int outermost)
{
    restride_layout *layout = RSD_COPY(cx, restride_layout, end, 1);
    layout->element.packed = false;
    layout->chain = (rsd_chain){.shape = shape};
    rsd_place(cx, &(restride_tensor){0}, layout);
    if (outermost == 0)
        return layout;
    int64_t *strides = RSD_COPY(cx, int64_t, layout->strides, shape.rank);
    for (int i = 0; i < outermost; i++)
        strides[i] /= shape.extent[outermost];
    strides[outermost] = layout->end_byte / shape.extent[outermost];
    layout->strides = strides;
    layout->dense = false;
    return layout;
}

static const restride_layout *array_at(rsd_context *cx, const rsd_job *job, int position)
{
    return array_like(cx, job->source, rsd_shape_at(job, position), 0);
}

static rsd_primitive attachment_of(const restride_layout *array)
{
    const rsd_shape shape = array->chain.shape;
    return (rsd_primitive){RSD_ATTACH,   .operand = RSD_SOURCE, .in = shape,
                           .out = shape, .origin = 0,           .step = array->strides};
}

/* Whether a pad only completes the ragged blocks of some scales, and is undone before `end`. */
static bool is_undone(const rsd_primitive *pad, const rsd_primitive *end)
{
    const rsd_primitive *next = pad + 1;
    while (next < end && (next->kind == RSD_RESHAPE || next->kind == RSD_ATTACH))
        next++;
    return next < end && next->kind == RSD_SLICE && rsd_same_shape(next->in, pad->out) &&
           rsd_same_shape(next->out, pad->in);
}

/*
 * A pad without a fill makes elements that a later slice drops, and that must not be read. This
 * says whether the array after `position` primitives may have any.
 */
static bool has_empty_elements(const rsd_chain *chain, int position)
{
    const rsd_primitive *end = chain->primitives + position;
    for (const rsd_primitive *p = chain->primitives; p < end; p++) {
        if (p->kind == RSD_PAD && p->fill == 0 && !is_undone(p, end))
            return true;
    }
    return false;
}

/* Then its pads hold values of the source's type, and the first job can write them for good. */
static bool only_moves(const rsd_job *job, int position)
{
    return job->stage_count == 0 && job->map.operand_count == RSD_FIRST_PARAMETER &&
           !job->keeps_elements && !has_empty_elements(&job->map.chain, position);
}

/* The job itself, with all its stages, as far as the array. */
static rsd_job *cut_short(rsd_context *cx, const rsd_job *job, int position,
                          const restride_layout *array)
{
    rsd_job *first = RSD_COPY(cx, rsd_job, job, 1);
    first->destination = array;
    first->map.chain.count = position;
    first->map.chain.shape = array->chain.shape;
    return first;
}

static rsd_job *job_before(rsd_context *cx, const rsd_job *job, int position,
                           const restride_layout *array)
{
    if (only_moves(job, position))
        return cut_short(cx, job, position, array);

    /* The second job writes the pads itself, so one fill of zeros does for all of them here. */
    static const rsd_fill_traits fills[] = {{.is_final = false}, {.is_final = true}};
    const int filler = 1;
    rsd_job *first = RSD_ZEROS(cx, rsd_job, 1);
    first->source = job->source;
    first->source_number = job->source_number;
    first->destination = array;
    first->fills = RSD_ZEROS(cx, rsd_fill, RSD_COUNT_OF(fills));
    first->fills[filler].bytes = RSD_ZEROS(cx, char, job->source->element.width);
    first->map =
        (rsd_map){.chain = {rsd_shape_at(job, position), 0, RSD_NEW(cx, rsd_primitive, position)},
                  .source_count = 1,
                  .operand_count = RSD_FIRST_PARAMETER,
                  .element_width = job->source->element.width,
                  .fill_count = RSD_COUNT_OF(fills),
                  .fills = fills,
                  .allows_tails = true};

    rsd_chain *chain = &first->map.chain;
    for (int i = rsd_source_position(job); i < position; i++) {
        rsd_primitive primitive = job->map.chain.primitives[i];
        if (primitive.kind == RSD_PAD) {
            primitive.fill = filler;
            primitive.step = NULL;
        }
        if (primitive.kind != RSD_ATTACH || attaches_source(&primitive))
            chain->primitives[chain->count++] = primitive;
    }
    /* A take finds its indices by their number among all the job's operands. */
    if (rsd_chain_has(chain, RSD_TAKE)) {
        first->arrays = job->arrays;
        first->map.operand_count = job->map.operand_count;
        first->map.allows_tails = job->map.allows_tails;
    }
    return first;
}

/* Whether some of the primitives write pads, or attach operands that the stages read. */
static bool has_pads_or_operands(const rsd_chain *chain, int first, int end)
{
    for (int i = first; i < end; i++) {
        const rsd_primitive *primitive = &chain->primitives[i];
        if (primitive->kind == RSD_PAD ||
            (primitive->kind == RSD_ATTACH && !attaches_source(primitive)))
            return true;
    }
    return false;
}

/* Then the primitives before the split stay in the second job, and still cut its boxes. */
static bool needs_earlier_primitives(const rsd_job *job, int position)
{
    return !only_moves(job, position) && has_pads_or_operands(&job->map.chain, 0, position);
}

static rsd_job *job_after(rsd_context *cx, const rsd_job *job, int position,
                          const restride_layout *array)
{
    const rsd_chain *chain = &job->map.chain;
    rsd_job *second = RSD_COPY(cx, rsd_job, job, 1);
    second->source = array;

    rsd_primitive *primitives = RSD_COPY(cx, rsd_primitive, chain->primitives, chain->count);
    for (int i = rsd_source_position(job); i < position - 1; i++)
        primitives[i] = primitives[i + 1];
    primitives[position - 1] = attachment_of(second->source);
    const int dropped = needs_earlier_primitives(job, position) ? 0 : position - 1;
    second->map.chain.primitives = primitives + dropped;
    second->map.chain.count -= dropped;
    return second;
}

rsd_job *rsd_job_before(rsd_context *cx, const rsd_job *job, int position)
{
    return job_before(cx, job, position, array_at(cx, job, position));
}

rsd_job *rsd_job_after(rsd_context *cx, const rsd_job *job, int position)
{
    return job_after(cx, job, position, array_at(cx, job, position));
}

/* An audit would count elements that the second job drops. */
static bool may_convert_first(const rsd_job *job, int position)
{
    for (int i = 0; i < job->stage_count; i++) {
        if (job->stages[i].audit)
            return false;
    }
    return !job->keeps_elements && !has_empty_elements(&job->map.chain, position) &&
           !has_pads_or_operands(&job->map.chain, position, job->map.chain.count);
}

static rsd_job *moves_after(rsd_context *cx, const rsd_job *job, int position,
                            const restride_layout *array)
{
    static const rsd_fill_traits no_fill = {.is_final = false};
    const rsd_chain *chain = &job->map.chain;
    const int count = chain->count - position + 1;
    rsd_job *second = RSD_ZEROS(cx, rsd_job, 1);
    second->source = array;
    second->source_number = job->source_number;
    second->destination = job->destination;
    second->arrays = job->arrays;
    second->fills = RSD_ZEROS(cx, rsd_fill, 1);
    second->map =
        (rsd_map){.chain = {chain->shape, count,
                            RSD_COPY(cx, rsd_primitive, chain->primitives + position - 1, count)},
                  .source_count = 1,
                  .operand_count = job->map.operand_count,
                  .element_width = job->map.element_width,
                  .fill_count = 1,
                  .fills = &no_fill};
    second->map.chain.primitives[0] = attachment_of(array);
    return second;
}

rsd_halves rsd_halve(rsd_context *cx, const rsd_job *job, int position, int outermost)
{
    const bool converts_first =
        needs_earlier_primitives(job, position) && may_convert_first(job, position);
    const restride_layout *array = array_like(cx, converts_first ? job->destination : job->source,
                                              rsd_shape_at(job, position), outermost);
    if (converts_first)
        return (rsd_halves){cut_short(cx, job, position, array),
                            moves_after(cx, job, position, array)};
    return (rsd_halves){job_before(cx, job, position, array), job_after(cx, job, position, array)};
}
