#include "analysis/detect/judge.h"

#include "analysis/detect/search.h"
#include "base/error.h"
#include "base/heap.h"

#include <float.h>

/* Lines for each channel must cut the loss to this share, or one line is the likelier story. */
static const double channel_gain = 0.6;

/* An excess that is not worth explaining. */
static const double negligible_excess = 0.001;

static const double greatest_loss = 0.6;
static const double least_weak_correlation = 0.9;
static const double least_miss_correlation = 0.3;

typedef struct judge {
    const rsa_screen *screen;
    const rsa_reference *reference;
    const rsa_finalist *holder; /* whose values `decoded` has */
    double *decoded;
    double *sampled, *scratch;
    float *losses, *best_losses; /* for each element */
} judge;

static restride_status decode(judge *j, const rsa_finalist *finalist, restride_error *error)
{
    if (j->holder == finalist)
        return RESTRIDE_OK;
    j->holder = finalist;
    const rsa_name *name = finalist->candidate->names;
    const rsa_buffer buffer = rsa_after_header(j->screen->whole, name->header);
    restride_plan *plan = NULL;
    RSD_TRY(rsa_plan_decoding(&j->screen->premise, name, finalist->dtype, finalist->byte_swapped,
                              &plan, error));
    restride_status status = restride_plan_run_with(
        plan, buffer.data, buffer.size, j->decoded,
        (size_t)j->reference->frame.count * sizeof(double), &j->reference->run_options, error);
    restride_plan_destroy(plan);
    return status;
}

/* `single` is the line to use if the finalist has none for each channel. */
static rsa_lines lines_of(const rsa_finalist *finalist, const rsa_line *single)
{
    return finalist->channels.axis >= 0 ? finalist->channels : (rsa_lines){-1, single};
}

static void measure(const judge *j, rsa_finalist *finalist)
{
    finalist->errors = rsa_measure_errors(j->reference, j->decoded, finalist->dtype,
                                          lines_of(finalist, &finalist->fit.closest), j->losses);
}

/*
 * On smooth data a wrong layout also comes close. So the errors must be small beside the steps
 * between neighbours, which is what a layout that is off by one would give.
 */
static double tolerated_excess(const rsa_reference *reference)
{
    return fmax(0.02, 0.25 * reference->roughness / reference->spread);
}

static void take_samples(const judge *j, const rsa_samples *samples)
{
    for (int i = 0; i < samples->count; i++)
        j->sampled[i] = j->decoded[samples->at[i].index];
}

/*
 * Whether the sampled channels want lines of their own. Where one line already gives a match, most
 * of them must: a few channels that stray from it are a fault, and are not to be explained away.
 */
static bool wants_channels(const judge *j, const rsa_finalist *finalist, const rsa_samples *samples)
{
    take_samples(j, samples);
    const int groups = samples->count / samples->group_size;
    int gainers = 0;
    for (int g = 0; g < groups; g++) {
        const rsa_samples group = rsa_group_of(samples, g);
        const double *stored = &j->sampled[group.at - samples->at];
        double own = rsa_fit_line(j->reference, &group, stored, finalist->dtype, j->scratch).loss;
        gainers +=
            own < channel_gain * rsa_line_loss(j->reference, &group, stored, finalist->fit.closest);
    }
    bool matches = finalist->errors.excess <= tolerated_excess(j->reference);
    return gainers >= (matches ? groups / 2 : groups / 4);
}

/* Scaling is done in f32. Integers read as subnormal floats fit well, but need larger scales. */
static bool fit_in_f32(const rsa_line *lines, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (!(lines[i].scale <= FLT_MAX && fabs(lines[i].zero_point) <= FLT_MAX))
            return false;
    }
    return true;
}

/* Leaves the finalist with the first axis, if any, along which lines for each channel pay. */
static restride_status try_channels(const judge *j, rsa_finalist *finalist, rsa_line *room,
                                    restride_error *error)
{
    const rsa_reference *reference = j->reference;
    const rsa_errors single = finalist->errors;
    for (int i = 0; i < reference->scale_axis_count && single.excess > negligible_excess; i++) {
        const rsa_samples *samples = &reference->by_channel[i];
        if (!wants_channels(j, finalist, samples))
            continue;
        if (!rsa_fit_channels(reference, samples->group_axis, j->decoded, room))
            return RSD_FAIL_MEMORY(error);
        if (!fit_in_f32(room, reference->frame.shape[samples->group_axis]))
            continue;
        finalist->channels = (rsa_lines){samples->group_axis, room};
        measure(j, finalist);
        if (finalist->errors.loss < channel_gain * single.loss)
            break;
        finalist->channels.axis = -1;
        measure(j, finalist);
    }
    return RESTRIDE_OK;
}

static bool is_scaled(const rsa_finalist *finalist)
{
    return finalist->channels.axis >= 0 || !rsa_is_identity(finalist->fit.simplest);
}

static restride_status examine(judge *j, rsa_finalist *finalist, rsa_line *room,
                               restride_error *error)
{
    const rsa_reference *reference = j->reference;
    RSD_TRY(decode(j, finalist, error));
    take_samples(j, &reference->many);
    finalist->fit =
        rsa_fit_line(reference, &reference->many, j->sampled, finalist->dtype, j->scratch);
    finalist->channels.axis = -1;
    measure(j, finalist);
    RSD_TRY(try_channels(j, finalist, room, error));
    finalist->cost += (is_scaled(finalist) + (finalist->channels.axis >= 0)) * RSA_COST_SCALED;
    finalist->cost += (is_scaled(finalist) || finalist->dtype != reference->dtype) * RSA_COST_CAST;
    return RESTRIDE_OK;
}

/* Whether the finalist just measured is behind the best by no more than noise would put it. */
static bool is_tie(const judge *j, const rsa_finalist *finalist, const rsa_finalist *best)
{
    if (finalist->errors.loss <= best->errors.loss + 1e-9)
        return true;
    if (finalist->errors.loss > 1.25 * best->errors.loss)
        return false;
    double sum = 0;
    double squares = 0;
    for (int64_t i = 0; i < j->reference->frame.count; i++) {
        double more = (double)j->losses[i] - j->best_losses[i];
        sum += more;
        squares += more * more;
    }
    return sum <= 3 * sqrt(squares);
}

/* Whether so much evidence is more than one of the many candidates would get by luck. */
static bool is_beyond_chance(const judge *j, const rsa_finalist *finalist, double per_element)
{
    int axis = finalist->channels.axis;
    int64_t fitted = axis >= 0 ? j->reference->frame.shape[axis] : is_scaled(finalist);
    return (double)(j->reference->informative - 2 * fitted) * per_element >
           log((double)j->screen->tried) + 9;
}

static bool is_close_beyond_chance(const judge *j, const rsa_finalist *finalist)
{
    double loss = finalist->errors.loss;
    if (loss == 0 && !is_scaled(finalist))
        return true;
    return is_beyond_chance(j, finalist, -log(1.5 * fmax(loss, 1e-4)));
}

static bool is_near_miss(const judge *j, const rsa_finalist *finalist)
{
    double correlation = finalist->likeness.correlation;
    return correlation >= least_miss_correlation &&
           is_beyond_chance(j, finalist, -log(fmax(1 - correlation * correlation, 1e-8)) / 2);
}

/* Gives it a flaw if it is a miss. */
static restride_status rate(judge *j, rsa_finalist *best, rsa_strength *strength,
                            restride_error *error)
{
    const double tolerated = tolerated_excess(j->reference);
    const double excess = best->errors.excess;
    /* A zero point for each channel fits the channels' levels to any data, so that is no proof. */
    const bool in_doubt = excess > tolerated || best->channels.axis >= 0;
    if (best->errors.loss >= greatest_loss ||
        (in_doubt && best->likeness.correlation < least_weak_correlation)) {
        best->flaw = "its errors are too large";
    } else if (!is_close_beyond_chance(j, best)) {
        best->flaw = "so few elements could fit as well by luck";
    } else if (in_doubt) {
        RSD_TRY(decode(j, best, error));
        if (!rsa_is_aligned(j->reference, j->decoded, lines_of(best, &best->fit.closest)))
            best->flaw = "its detail does not line up, as after a shift or a swap of colours";
    }
    *strength = best->flaw               ? RSA_MISS
                : excess > tolerated     ? RSA_WEAK
                : excess > tolerated / 4 ? RSA_STRONG
                                         : RSA_CONVINCING;
    return RESTRIDE_OK;
}

/* Those after the best have been held against it, and `tied` says how that went. */
static restride_status find_best(judge *j, rsa_verdict *verdict, int *best, bool *tied,
                                 restride_error *error)
{
    *best = 0;
    for (int i = 0; i < verdict->count; i++) {
        rsa_finalist *finalist = &verdict->finalists[i];
        RSD_TRY(examine(j, finalist, verdict->lines[i], error));
        if (i == 0 || finalist->errors.loss < verdict->finalists[*best].errors.loss) {
            float *spare = j->best_losses;
            j->best_losses = j->losses;
            j->losses = spare;
            *best = i;
        }
        tied[i] = is_tie(j, finalist, &verdict->finalists[*best]);
        if (tied[i])
            finalist->likeness = rsa_measure_likeness(j->reference, j->decoded,
                                                      lines_of(finalist, &finalist->fit.simplest));
    }
    return RESTRIDE_OK;
}

static restride_status keep_ties(judge *j, rsa_verdict *verdict, restride_error *error)
{
    int best = 0;
    bool kept[RSA_MAX_FINALISTS] = {false};
    rsa_finalist *finalists = verdict->finalists;
    RSD_TRY(find_best(j, verdict, &best, kept, error));
    RSD_TRY(rate(j, &finalists[best], &verdict->strength, error));
    for (int i = 0; i < verdict->count; i++) {
        if (verdict->strength == RSA_MISS) {
            kept[i] = kept[i] && is_near_miss(j, &finalists[i]);
        } else if (kept[i] && i < best) {
            RSD_TRY(decode(j, &finalists[i], error));
            measure(j, &finalists[i]);
            kept[i] = is_tie(j, &finalists[i], &finalists[best]);
        }
    }
    int count = 0;
    for (int i = 0; i < verdict->count; i++) {
        if (kept[i])
            finalists[count++] = finalists[i];
    }
    verdict->count = count;
    return RESTRIDE_OK;
}

restride_status rsa_judge_finalists(const rsa_screen *screen, rsa_verdict *verdict,
                                    restride_error *error)
{
    verdict->strength = RSA_MISS;
    if (verdict->count == 0)
        return RESTRIDE_OK;
    const rsa_reference *reference = screen->premise.reference;
    size_t count = (size_t)reference->frame.count;
    judge j = {.screen = screen,
               .reference = reference,
               .decoded = rsd_malloc(count * sizeof(double)),
               .sampled = rsd_malloc(RSA_MANY_SAMPLES * sizeof(double)),
               .scratch = rsd_malloc(RSA_MANY_SAMPLES * sizeof(double)),
               .losses = rsd_calloc(count, sizeof(float)),
               .best_losses = rsd_calloc(count, sizeof(float))};
    restride_status status = j.decoded && j.sampled && j.scratch && j.losses && j.best_losses
                                 ? keep_ties(&j, verdict, error)
                                 : RSD_FAIL_MEMORY(error);
    rsd_free(j.decoded);
    rsd_free(j.sampled);
    rsd_free(j.scratch);
    rsd_free(j.losses);
    rsd_free(j.best_losses);
    return status;
}
