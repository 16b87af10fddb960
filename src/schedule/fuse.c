#include "schedule/fuse.h"

static rsd_routine routine_of(const rsd_call *call)
{
    const rsd_kernel_info *info = &rsd_kernel_infos[call->kernel];
    return (rsd_routine){info->in_width, info->out_width,
                         (int)rsd_max(info->in_width, info->out_width), 1, call};
}

/* A stage for each call, but for those that an audit has to see whole. */
static rsd_fused_stages separate(rsd_context *cx, const rsd_stage *stages, int count)
{
    static const float unchanging[] = {[RSD_ZERO] = 0, [RSD_SCALE] = 1};
    rsd_fused_stages list = {0, RSD_NEW(cx, const rsd_stage *, (int64_t)count *RSD_MAX_CALLS)};
    for (const rsd_stage *stage = stages; stage < stages + count; stage++) {
        if (stage->audit)
            list.stages[list.count++] = stage;
        for (int i = 0; !stage->audit && i < stage->routine.count; i++) {
            rsd_stage *single = RSD_COPY(cx, rsd_stage, stage, 1);
            single->routine = routine_of(&stage->routine.calls[i]);
            /* Only a stage's first call takes operands. */
            const bool has_none =
                i > 0 || stage->kind == RSD_STAGE_CAST || stage->kind == RSD_STAGE_SWAP;
            for (int p = 0; has_none && p < RSD_COUNT_OF(unchanging); p++)
                single->parameters[p] = (rsd_parameter_source){.value = &unchanging[p]};
            list.stages[list.count++] = single;
        }
    }
    return list;
}

/*
 * How many of the stages the fusion stands for; 0 if it does not match. A cast may borrow one that
 * dequantizes, since its stages have the zero point 0 and the scale 1.
 */
static int matches(const rsd_fusion *f, const rsd_stage *const *stages, int count)
{
    int used = 0;
    for (int i = 0; i < RSD_COUNT_OF(f->parts); i++) {
        const bool is_next = used < count && !stages[used]->audit &&
                             stages[used]->routine.calls->kernel == f->parts[i];
        if (is_next)
            used++;
        else if (f->parts[i] != RSD_KERNEL_none && f->parts[i] != RSD_KERNEL_affine)
            return 0;
    }
    return used;
}

/*
 * NULL, with a length of 1, if the first stage stays as it is. Of two that are as long, the one
 * without arithmetic wins.
 */
static const rsd_fusion *longest_match(const rsd_stage *const *stages, int count, int *length)
{
    const rsd_fusion *best = NULL;
    *length = 1;
    if (count == 1)
        return NULL;
    for (int i = 0; i < RSD_FUSION_COUNT; i++) {
        const int own = matches(&rsd_fusions[i], stages, count);
        const bool wins_tie = best && rsd_fusions[i].parts[1] == RSD_KERNEL_none;
        if (own > *length || (own == *length && wins_tie)) {
            *length = own;
            best = &rsd_fusions[i];
        }
    }
    return best;
}

/* No two parts of a fusion read the same constant, and one that a call does not set is 0. */
static rsd_constants merge_constants(const rsd_constants *first, const rsd_constants *last)
{
    return (rsd_constants){.format = last->format.sign_bit != 0 ? last->format : first->format,
                           .mask = last->mask != 0 ? last->mask : first->mask,
                           .sign_bit = last->sign_bit != 0 ? last->sign_bit : first->sign_bit,
                           .low = last->low != 0 ? last->low : first->low,
                           .high = last->high != 0 ? last->high : first->high,
                           .least = last->least != 0 ? last->least : first->least,
                           .most = last->most != 0 ? last->most : first->most};
}

static const rsd_stage *join(rsd_context *cx, const rsd_fusion *f, const rsd_stage *const *parts,
                             int count)
{
    rsd_call *call = RSD_NEW(cx, rsd_call, 1);
    call->constants = merge_constants(&parts[0]->routine.calls->constants,
                                      &parts[count - 1]->routine.calls->constants);
    call->kernel = f->whole;
    /* The operands are those of the arithmetic. A cast has none, and its encoding lends 0 and 1. */
    rsd_stage *joined = RSD_COPY(cx, rsd_stage, parts[f->parts[0] != RSD_KERNEL_none], 1);
    joined->routine = routine_of(call);
    return joined;
}

rsd_fused_stages rsd_fuse_stages(rsd_context *cx, const rsd_stage *stages, int count)
{
    rsd_fused_stages list = separate(cx, stages, count);
    int kept = 0, at = 0;
    while (at < list.count) {
        int length;
        const rsd_fusion *best = longest_match(list.stages + at, list.count - at, &length);
        list.stages[kept++] = best ? join(cx, best, list.stages + at, length) : list.stages[at];
        at += length;
    }
    list.count = kept;
    return list;
}
