#include "schedule/traits.h"

#include "schedule/pairs.h"
#include "schedule/takes.h"

static void find_parameters(const rsd_box *box, rsd_box_traits *traits)
{
    const rsd_job *job = traits->job;
    for (int i = job->fills[box->fill].stage; i < job->stage_count; i++) {
        for (int p = 0; p < RSD_COUNT_OF(job->stages[i].parameters); p++) {
            const int operand = job->stages[i].parameters[p].operand;
            if (operand == 0)
                continue;
            traits->parameter_mask |= 1U << operand;
            if (rsd_array_of(job, operand)->decoder)
                traits->decoded_mask |= 1U << operand;
        }
    }
}

/* Transposers read forwards, so where the source's rows are flipped, the output's are instead. */
static void read_forwards(rsd_context *cx, rsd_task *task)
{
    rsd_box *box = &task->box;
    const int operand_count = box->map->operand_count;
    for (int i = 0; i < box->loop_count; i++) {
        const rsd_loop loop = box->loops[i];
        if (loop.stride[RSD_SOURCE] != -task->traits.in_width ||
            loop.stride[RSD_DESTINATION] < rsd_max(RSD_LINE, box->tail.run) ||
            rsd_is_crossed(&task->traits.crossing, &loop))
            continue;
        box->loops = RSD_COPY(cx, rsd_loop, box->loops, box->loop_count);
        box->start = RSD_COPY(cx, int64_t, box->start, operand_count);
        box->loops[i].stride = RSD_NEW(cx, int64_t, operand_count);
        for (int s = 0; s < operand_count; s++) {
            box->start[s] += loop.stride[s] * (loop.count - 1);
            box->loops[i].stride[s] = -loop.stride[s];
        }
    }
}

/* Of a packed source: apart from the one loop along a row, all its addresses are even. */
static bool rows_start_on_bytes(const rsd_box *box)
{
    int64_t offsets = box->start[RSD_SOURCE];
    bool has_row = false;
    for (int i = 0; i < box->loop_count; i++) {
        const int64_t stride = box->loops[i].stride[RSD_SOURCE];
        if (stride == 1 && !has_row)
            has_row = true;
        else
            offsets |= stride;
    }
    return offsets % 2 == 0 && !rsd_may_add_odd_offset(box->indirection, RSD_SOURCE);
}

static const rsd_shortcut *find_shortcut(const rsd_box_traits *traits, const rsd_box *box)
{
    const rsd_shortcut *shortcuts = traits->machine->kernels->arithmetic->shortcuts;
    if (!shortcuts || traits->gathered || traits->fused.count != 1 ||
        traits->fused.stages[0]->audit || (traits->in_packed && !rows_start_on_bytes(box)))
        return NULL;
    const rsd_call *call = traits->fused.stages[0]->routine.calls;
    for (const rsd_shortcut *shortcut = shortcuts; shortcut->run; shortcut++) {
        const bool serves_format = shortcut->mantissa_bits == 0 ||
                                   shortcut->mantissa_bits == call->constants.format.mantissa_bits;
        if (shortcut->kernel == call->kernel && shortcut->packed == traits->in_packed &&
            serves_format)
            return shortcut;
    }
    return NULL;
}

rsd_box_traits rsd_find_traits(const rsd_machine *machine, const rsd_box *box,
                               rsd_fused_stages fused)
{
    const rsd_job *job = rsd_job_of(box->map);
    const int out_width = rsd_unit_width(job->destination->element);
    const int64_t elements = rsd_loops_size(box->loops, box->loop_count);
    rsd_box_traits traits = {.job = job,
                             .machine = machine,
                             .fused = fused,
                             .in_width =
                                 fused.count > 0 ? fused.stages[0]->routine.in_width : out_width,
                             .out_width = out_width,
                             .in_packed = box->fill == 0 && job->source->element.packed,
                             .out_packed = job->destination->element.packed,
                             .tail = box->tail,
                             .repays_search = elements >= machine->tuning->search_elements};
    traits.repays_detour = traits.repays_search;
    find_parameters(box, &traits);
    return traits;
}

void rsd_start_task(rsd_context *cx, const rsd_machine *machine, const rsd_box *box,
                    rsd_fused_stages fused, bool is_shifted, rsd_task *task)
{
    task->box = *box;
    task->traits = rsd_find_traits(machine, box, fused);

    /* Pairs and shortcuts read whole bytes, and a shift may be odd. */
    if (!is_shifted)
        rsd_move_pairs_as_bytes(cx, task);
    read_forwards(cx, task);
    task->tiled_loops = task->box.loops;
    if (box->indirection)
        rsd_plan_takes(cx, task);
    if (!is_shifted || !task->traits.in_packed)
        task->traits.shortcut = find_shortcut(&task->traits, &task->box);
}
