#include "analysis/detect/reference.h"

#include "analysis/picture_axes.h"
#include "analysis/tiles.h"
#include "base/error.h"
#include "base/heap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    FEW_SAMPLES = 1024,
    GROUPS = 16,
    GROUP_SIZE = 64,
    SMALLEST_CHANNEL = 8 /* elements; a line of its own would fit fewer too easily */
};

static int by_value(const void *left, const void *right)
{
    const rsa_sample *a = left;
    const rsa_sample *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    /* Equal values are shuffled, so that any run of them is spread over the tensor. */
    uint64_t first = (uint64_t)a->index * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t second = (uint64_t)b->index * UINT64_C(0x9e3779b97f4a7c15);
    return (first > second) - (first < second);
}

double rsa_median(double *values, int count)
{
    int middle = count / 2;
    for (int first = 0, last = count - 1; first < last;) {
        double pivot = values[middle];
        int up = first;
        int down = last;
        while (up <= down) {
            while (up < last && values[up] < pivot)
                up++;
            while (down > first && values[down] > pivot)
                down--;
            if (up <= down) {
                double moved = values[up];
                values[up++] = values[down];
                values[down--] = moved;
            }
        }
        first = down < middle ? up : first;
        last = middle < up ? down : last;
    }
    return values[middle];
}

static double estimate_median(const rsa_reference *reference)
{
    double drawn[FEW_SAMPLES];
    int count = 0;
    uint64_t state = 0;
    int64_t total = reference->frame.count;
    for (int64_t i = 0; i < total && count < FEW_SAMPLES; i++) {
        double value = reference->values[total <= FEW_SAMPLES ? i : rsa_random(&state, total)];
        if (isfinite(value))
            drawn[count++] = value;
    }
    return count > 0 ? rsa_median(drawn, count) : 0;
}

static double deviation(const rsa_reference *reference, int64_t index)
{
    double value = reference->values[index];
    return isfinite(value) ? fabs(value - reference->median) : 0;
}

/* Returns the sum of the deviations. */
static double measure_spread(rsa_reference *reference)
{
    double sum = 0;
    int64_t finite = 0;
    for (int64_t i = 0; i < reference->frame.count; i++) {
        double distance = deviation(reference, i);
        sum += distance;
        reference->informative += distance > 0;
        finite += isfinite(reference->values[i]) != 0;
    }
    reference->spread = finite > 0 ? sum / (double)finite : 0;
    return sum;
}

/*
 * One pass takes an element at even steps of a running weight, which is half the count of
 * elements and half their deviation. So the rare values of a sparse tensor are not missed.
 */
static bool draw_samples(const rsa_reference *reference, double deviation_sum, int wanted,
                         rsa_samples *samples)
{
    samples->at = rsd_malloc((size_t)wanted * sizeof *samples->at);
    if (!samples->at)
        return false;
    int64_t total = reference->frame.count;
    double flat_weight = total <= wanted ? 1 : 0.5 * wanted / (double)total;
    double deviation_weight = 0.5 * wanted / deviation_sum;
    uint64_t state = (uint64_t)wanted;
    double weight = 0;
    double next = 0;
    for (int64_t i = 0; i < total && samples->count < wanted; i++) {
        weight += flat_weight + deviation_weight * deviation(reference, i);
        if (weight <= next || !isfinite(reference->values[i]))
            continue;
        samples->at[samples->count++] = (rsa_sample){reference->values[i], i};
        /* Steps of a fixed length could fall in with the length of a row. */
        double jitter = total <= wanted ? 0 : (double)rsa_random(&state, 1024) / 1024;
        next = total <= wanted ? weight : floor(weight) + 1 + jitter;
    }
    qsort(samples->at, (size_t)samples->count, sizeof *samples->at, by_value);
    samples->group_size = samples->count;
    samples->group_axis = -1;
    return true;
}

/* Few channels take turns. Of many, the groups follow the samples, and so pass over dead ones. */
static int64_t choose_channel(const rsa_reference *reference, int axis, int group, uint64_t *state)
{
    int64_t extent = reference->frame.shape[axis];
    if (extent <= GROUPS)
        return group % extent;
    int64_t index = reference->few.at[rsa_random(state, reference->few.count)].index;
    return index / reference->strides[axis] % extent;
}

/* False if the channel shows no two different values. */
static bool draw_group(const rsa_reference *reference, int axis, int64_t channel, uint64_t *state,
                       rsa_sample *group)
{
    const int64_t stride = reference->strides[axis];
    const int64_t extent = reference->frame.shape[axis];
    int count = 0;
    for (int attempt = 0; attempt < 4 * GROUP_SIZE && count < GROUP_SIZE; attempt++) {
        int64_t index = rsa_random(state, reference->frame.count);
        index += (channel - index / stride % extent) * stride;
        if (isfinite(reference->values[index]))
            group[count++] = (rsa_sample){reference->values[index], index};
    }
    qsort(group, (size_t)count, sizeof *group, by_value);
    return count == GROUP_SIZE && group[0].value < group[count - 1].value;
}

/* Passes over an axis that cannot show a scale for each index. False if memory runs out. */
static bool add_scale_axis(rsa_reference *reference, int axis)
{
    int64_t extent = axis < 0 ? 1 : reference->frame.shape[axis];
    if (extent < 2 || extent > RSA_MAX_SCALES || reference->frame.count / extent < SMALLEST_CHANNEL)
        return true;
    rsa_samples samples = {0, rsd_malloc(GROUPS * GROUP_SIZE * sizeof(rsa_sample)), GROUP_SIZE,
                           axis};
    if (!samples.at)
        return false;
    uint64_t state = (uint64_t)axis;
    for (int group = 0; group < 4 * GROUPS && samples.count < GROUPS * GROUP_SIZE; group++) {
        int64_t channel = choose_channel(reference, axis, group, &state);
        if (draw_group(reference, axis, channel, &state, &samples.at[samples.count]))
            samples.count += GROUP_SIZE;
    }
    if (samples.count < GROUPS * GROUP_SIZE)
        rsd_free(samples.at);
    else
        reference->by_channel[reference->scale_axis_count++] = samples;
    return true;
}

static double measure_roughness(const rsa_reference *reference)
{
    double least = reference->spread;
    for (int axis = 0; axis < reference->frame.rank; axis++) {
        int64_t extent = reference->frame.shape[axis];
        int64_t stride = reference->strides[axis];
        double steps = 0;
        double deviations = 0;
        if (extent <= 1)
            continue;
        for (int i = 0; i < reference->few.count; i++) {
            int64_t index = reference->few.at[i].index;
            int64_t next = index / stride % extent == 0 ? index + stride : index - stride;
            double step = fabs(reference->values[index] - reference->values[next]);
            if (isfinite(step)) {
                steps += step;
                deviations += deviation(reference, index);
            }
        }
        if (steps > 0 && deviations > 0)
            least = fmin(least, reference->spread * steps / deviations);
    }
    return least;
}

/* Without letters, channels are the first axis of extent 3, or else the last axis. */
static int find_channel_axis(const rsa_frame *frame)
{
    int axis = 0;
    if (*frame->axes) {
        axis = rsa_axis_named(frame, strchr(frame->axes, 'C') ? 'C' : 'I');
    } else {
        while (axis < frame->rank - 1 && frame->shape[axis] != 3)
            axis++;
    }
    return axis >= 0 && frame->shape[axis] > 1 ? axis : -1;
}

/* A weight's outputs are O or N; without letters, the first axis that is longer than 1. */
static int find_output_axis(const rsa_frame *frame)
{
    if (*frame->axes)
        return rsa_axis_named(frame, strchr(frame->axes, 'O') ? 'O' : 'N');
    int axis = 0;
    while (frame->shape[axis] == 1)
        axis++;
    return axis;
}

static restride_status read_values(const rsa_source *source, rsa_reference *reference,
                                   restride_error *error)
{
    const rsa_frame *frame = &reference->frame;
    rsa_reader reader;
    restride_status status = rsa_reader_open(&reader, source, frame, error);
    if (status == RESTRIDE_OK && (uint64_t)frame->count < SIZE_MAX / sizeof(double))
        reference->values = rsd_malloc(((size_t)frame->count + 1) * sizeof(double));
    if (status == RESTRIDE_OK)
        status = reference->values
                     ? rsa_reader_read(&reader, NULL, RESTRIDE_F64, reference->values, error)
                     : RSD_FAIL_MEMORY(error);
    rsa_reader_close(&reader);
    return status;
}

restride_status rsa_reference_load(const rsa_source *source, rsa_reference *reference,
                                   restride_error *error)
{
    memset(reference, 0, sizeof *reference);
    reference->run_options =
        (restride_run_options)RESTRIDE_RUN_OPTIONS(.should_cancel = rsa_should_cancel,
                                                   .cancel_context = source->progress);
    rsa_frame *frame = &reference->frame;
    RSD_TRY(rsa_frame_of(source, frame, error));
    RSD_TRY(read_values(source, reference, error));
    rsa_frame_layout(frame, reference->layout);
    reference->dtype = source->tensor.dtype;

    reference->median = estimate_median(reference);
    double deviation_sum = measure_spread(reference);
    if (reference->informative == 0 || !isfinite(deviation_sum) ||
        !isfinite(RSA_MANY_SAMPLES / deviation_sum)) {
        rsd_error(error, RESTRIDE_ERROR_ARGUMENT,
                  reference->informative == 0
                      ? "the reference has no two different finite values, so it fits any layout"
                      : "the reference's values are too large or too small to add up");
        return rsd_at_place(RESTRIDE_ERROR_ARGUMENT, source->name, error);
    }
    int64_t stride = 1;
    for (int axis = frame->rank - 1; axis >= 0; axis--) {
        reference->strides[axis] = stride;
        stride *= frame->shape[axis];
    }
    reference->channel_axis = find_channel_axis(frame);
    if (!draw_samples(reference, deviation_sum, FEW_SAMPLES, &reference->few) ||
        !draw_samples(reference, deviation_sum, RSA_MANY_SAMPLES, &reference->many))
        return RSD_FAIL_MEMORY(error);
    int outputs = find_output_axis(frame);
    if (!add_scale_axis(reference, reference->channel_axis) ||
        !add_scale_axis(reference, outputs == reference->channel_axis ? -1 : outputs))
        return RSD_FAIL_MEMORY(error);
    reference->roughness = measure_roughness(reference);
    return RESTRIDE_OK;
}

void rsa_reference_release(rsa_reference *reference)
{
    rsd_free(reference->values);
    rsd_free(reference->few.at);
    rsd_free(reference->many.at);
    for (int i = 0; i < reference->scale_axis_count; i++)
        rsd_free(reference->by_channel[i].at);
}
