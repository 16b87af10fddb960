#include "run/recoding/measuring.h"

#include "run/pool.h"
#include "run/recoding/values.h"
#include "run/recoding/widening.h"

/* Some groups that are being measured. */
typedef struct measuring {
    rsd_strip_worker *w;
    const rsd_recoding *of;
    rsd_range groups;
    rsd_ranges ranges; /* of the first of those */
    float *figures[RSD_GROUP_FIGURES];
} measuring;

static float *array_at(const rsd_strip_worker *w, const rsd_recoding *of, int number)
{
    return (float *)(void *)(w->share->own + of->figures_at) + number * of->group_room;
}

static measuring start_measuring(rsd_strip_worker *w, const rsd_recoding *of, rsd_range groups)
{
    int32_t *lows = (int32_t *)(void *)array_at(w, of, RSD_GROUP_FIGURES);
    const measuring m = {w, of, groups, {lows, lows + of->group_room}, {NULL}};
    rsd_clear_ranges(m.ranges, groups.end - groups.first);
    return m;
}

static void widen_ranges(const measuring *m, const char *in, rsd_range elements)
{
    rsd_widen_ranges(&(rsd_widening){m->w->worker, m->of->recoder, m->ranges, m->groups.first}, in,
                     elements);
}

/* This is slow, but the run is going to fail. */
static void note_misfits(const measuring *m, const char *in, rsd_range elements)
{
    const rsd_recoder *r = m->of->recoder;
    for (int64_t at = elements.first; at < elements.end; at++) {
        const float value = rsd_value_at(in, at - elements.first, r->dtype);
        const int64_t g = rsd_group_of(&r->groups, at) - m->groups.first;
        const float low = m->figures[RSD_GROUP_MINIMUM][g], high = m->figures[RSD_GROUP_MAXIMUM][g];
        if (rsd_is_misfit(&r->rule, value, low, high)) {
            rsd_note_misfit(m->w->worker->findings, (rsd_misfit){r, at, value});
            return;
        }
    }
}

static void each_strip(const measuring *m, rsd_range elements,
                       void (*visit)(const measuring *m, const char *in, rsd_range elements))
{
    const int64_t width = m->of->recoder->input.unit_bytes;
    while (elements.first < elements.end) {
        const bool fits = (elements.end - elements.first) * width <= m->of->input_room;
        const rsd_range now = fits ? elements : rsd_first_strip(m->of, elements);
        visit(m, rsd_hold_input(m->w, m->of, (rsd_range){now.first * width, now.end * width}), now);
        elements.first = now.end;
    }
}

/* The shared workspace starts as zeros, so it has each end's distance from where that starts. */
static uint32_t *surveyed_ends(const rsd_strip_worker *w, const rsd_recoding *of)
{
    return (uint32_t *)(void *)(w->share->shared + of->survey_at);
}

static void survey(rsd_strip_worker *w, const rsd_recoding *of)
{
    const rsd_recoder *r = of->recoder;
    const int64_t count = r->input.bytes / r->input.unit_bytes, each = of->strip_units;
    const rsd_range strips = rsd_share_of((rsd_range){0, rsd_ceil_div(count, each)}, w->share->part,
                                          w->share->part_count, 0);
    const measuring m = start_measuring(w, of, (rsd_range){0, r->groups.count});
    each_strip(&m, (rsd_range){strips.first * each, rsd_min(strips.end * each, count)},
               widen_ranges);

    uint32_t *falls = surveyed_ends(w, of), *rises = falls + of->group_room;
    rsd_lock_pool();
    for (int64_t g = 0; g < r->groups.count; g++) {
        falls[g] = (uint32_t)rsd_max(falls[g], (int64_t)INT32_MAX - m.ranges.lows[g]);
        rises[g] = (uint32_t)rsd_max(rises[g], (int64_t)m.ranges.highs[g] - INT32_MIN);
    }
    rsd_unlock_pool();
}

static void read_survey(const measuring *m)
{
    const uint32_t *falls = surveyed_ends(m->w, m->of), *rises = falls + m->of->group_room;
    for (int64_t g = 0; g < m->groups.end; g++) {
        m->ranges.lows[g] = (int32_t)(INT32_MAX - (int64_t)falls[g]);
        m->ranges.highs[g] = (int32_t)(INT32_MIN + (int64_t)rises[g]);
    }
}

/* Adds whole stripes to the groups that are held. */
static void measure_up_to(rsd_strip_worker *w, const rsd_recoding *of, int64_t end)
{
    const rsd_recoder *r = of->recoder;
    rsd_range *held = &rsd_holdings_of(w, of)->groups;
    measuring m = start_measuring(w, of, (rsd_range){held->end, end});
    const rsd_range elements = {rsd_start_of_stripe(&r->groups, held->end / r->groups.in_stripe),
                                rsd_start_of_stripe(&r->groups, end / r->groups.in_stripe)};
    if (of->is_surveyed)
        read_survey(&m);
    else
        each_strip(&m, elements, widen_ranges);
    for (int figure = 0; figure < RSD_GROUP_FIGURES; figure++)
        m.figures[figure] = array_at(w, of, figure) + (held->end - held->first);
    if (!rsd_codec_kernels_of(w->worker->kernels)
             ->scales(m.figures, m.ranges, end - held->end, &r->rule))
        each_strip(&m, elements, note_misfits);
    held->end = end;
}

/* On Zen 3, the string moves that memmove uses for 2 KiB or more crawl at most alignments. */
static void move_down(float *to, const float *from, int64_t count)
{
    const int64_t piece = 256;
    for (int64_t at = 0; at < count; at += piece)
        memmove(to + at, from + at, (size_t)rsd_min(piece, count - at) * sizeof *to);
}

static void keep_from(rsd_strip_worker *w, const rsd_recoding *of, int64_t first)
{
    rsd_range *held = &rsd_holdings_of(w, of)->groups;
    for (int figure = 0; figure < RSD_GROUP_FIGURES; figure++) {
        float *array = array_at(w, of, figure);
        move_down(array, array + (first - held->first), held->end - first);
    }
    held->first = first;
}

static void hold_groups(rsd_strip_worker *w, const rsd_recoding *of, rsd_range wanted)
{
    const rsd_groups *groups = &of->recoder->groups;
    rsd_range *held = &rsd_holdings_of(w, of)->groups;
    if (held->first <= wanted.first && wanted.end <= held->end)
        return;
    const int64_t granule = of->is_surveyed ? groups->count : groups->in_stripe;
    wanted = (rsd_range){wanted.first / granule * granule, rsd_round_up(wanted.end, granule)};
    if (wanted.first < held->first || wanted.first > held->end)
        *held = (rsd_range){wanted.first, wanted.first};
    if (wanted.end - held->first > of->group_room)
        keep_from(w, of, rsd_min(wanted.first, held->end - of->group_room / 2));
    measure_up_to(w, of, wanted.end);
}

const rsd_recoder_runner rsd_measuring_runner = {.hold_groups = hold_groups, .survey = survey};
