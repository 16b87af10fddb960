#include "job/operands.h"

#include "base/exports.h"
#include "base/text.h"
#include "job/audit.h"
#include "os/float_mode.h"

#include <float.h>
#include <math.h>

enum {
    WORKSPACE_ALIGNMENT = 64
};

struct rsd_operand_check {
    rsd_role role;
    restride_dtype quantized;
    int buffer;
    restride_dtype dtype;
    int64_t count;
    rsd_routine cast;
    int64_t extent; /* of the axis that indices are for, which has this number and letter (or 0) */
    int axis;
    char letter;
    int64_t height;      /* of the picture that boxes are for; its width is the extent */
    const char *subject; /* these three are those of the context, for a message */
    int step, item;
};

/*
 * restride_values cannot grow, so an operand's number travels as a pointer into this array. Its
 * last byte stands for every number that is out of range. Nothing ever reads it.
 */
static char markers[RSD_MAX_OPERAND_BUFFERS + 1];

const void *rsd_operand_marker(int index)
{
    return &markers[index >= 0 && index < RSD_MAX_OPERAND_BUFFERS ? index
                                                                  : RSD_MAX_OPERAND_BUFFERS];
}

int rsd_operand_number(restride_values given)
{
    const uintptr_t position = (uintptr_t)given.data - (uintptr_t)markers;
    return position < sizeof markers ? (int)position : -1;
}

bool rsd_is_operand(restride_values given)
{
    return rsd_operand_number(given) >= 0;
}

static rsd_shape checked_shape(rsd_context *cx, restride_values given, const char *name)
{
    if (!rsd_is_dtype(given.dtype) || given.dtype == RESTRIDE_OPAQUE)
        rsd_fail(cx, RESTRIDE_ERROR_TYPE, "the dtype of %s is %d, which is not a numeric type",
                 name, (int)given.dtype);
    if (rsd_has_odd_width(given.dtype))
        rsd_fail(cx, RESTRIDE_ERROR_TYPE, "%s is %s, expected a type of 4 bits or of whole bytes",
                 name, rsd_dtypes[given.dtype].name);
    if (rsd_operand_number(given) == RSD_MAX_OPERAND_BUFFERS)
        rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                 "%s is an operand whose index is out of range, expected 0 to %d", name,
                 RSD_MAX_OPERAND_BUFFERS - 1);
    char *shape_name = RSD_NEW(cx, char, (int64_t)(strlen(name) + sizeof ".shape"));
    memcpy(shape_name, name, strlen(name) + 1);
    memcpy(shape_name + strlen(name), ".shape", sizeof ".shape");
    return rsd_shape_from(cx, shape_name, given.rank, given.shape, RSD_MAX_LOGICAL_RANK);
}

static int64_t stored_bytes(rsd_context *cx, restride_dtype dtype, int64_t count)
{
    return rsd_dtypes[dtype].bits == 4 ? (count + 1) / 2 : rsd_product(cx, count, rsd_width(dtype));
}

restride_values rsd_copy_values(rsd_context *cx, restride_values given, const char *name)
{
    if (!given.data)
        return (restride_values){0};
    const rsd_shape shape = checked_shape(cx, given, name);
    given.shape = shape.extent;
    if (rsd_operand_number(given) < 0)
        given.data =
            RSD_COPY(cx, char, given.data, stored_bytes(cx, given.dtype, rsd_shape_size(shape)));
    return given;
}

static void note_need(rsd_context *cx, rsd_operand_list *list, int buffer, rsd_operand_need need)
{
    while (list->count <= buffer) {
        list->needs = rsd_make_room(cx, list->needs, list->count, sizeof need);
        list->needs[list->count++] = (rsd_operand_need){0, 1};
    }
    rsd_operand_need *known = &list->needs[buffer];
    known->bytes = rsd_max(known->bytes, need.bytes);
    known->alignment = (int)rsd_max(known->alignment, need.alignment);
}

rsd_numbers rsd_read_array(rsd_context *cx, rsd_operand_list *list, restride_values given,
                           const char *name)
{
    rsd_require(cx, given.data, name);
    const rsd_shape shape = checked_shape(cx, given, name);
    const int64_t count = rsd_shape_size(shape), bytes = stored_bytes(cx, given.dtype, count);
    const int buffer = rsd_operand_number(given);
    if (buffer < 0) {
        const void *copy = RSD_COPY(cx, char, given.data, bytes);
        return (rsd_numbers){shape, count, {RSD_IN_PLAN, given.dtype, .data = copy}};
    }
    note_need(cx, list, buffer, (rsd_operand_need){bytes, rsd_width(given.dtype)});
    return (rsd_numbers){shape, count, {RSD_IN_BUFFER, given.dtype, .buffer = buffer}};
}

rsd_numbers rsd_read_numbers(rsd_context *cx, rsd_operand_list *list, restride_values given,
                             const char *name)
{
    if (!given.data)
        return (rsd_numbers){.count = 0};
    if (rsd_is_operand(given)) {
        rsd_numbers numbers = rsd_read_array(cx, list, given, name);
        const rsd_routine decoder = rsd_cast_routine(cx, given.dtype, RESTRIDE_F32, false);
        if (given.dtype != RESTRIDE_F32)
            numbers.array.decoder = RSD_COPY(cx, rsd_routine, &decoder, 1);
        return numbers;
    }
    const rsd_shape shape = checked_shape(cx, given, name);
    const int64_t count = rsd_shape_size(shape);
    const rsd_routine to_f32 = rsd_cast_routine(cx, given.dtype, RESTRIDE_F32, false);
    float *values = RSD_NEW(cx, float, count);
    for (int64_t done = 0; done < count; done += RSD_VALUES_AT_ONCE)
        rsd_decode_values(&to_f32, given.dtype, given.data, done,
                          rsd_min(count - done, RSD_VALUES_AT_ONCE), values + done);
    return (rsd_numbers){shape, count, rsd_array_in_plan(values)};
}

static bool is_divisor(float value)
{
    return (value != 0) & (fabsf(value) <= FLT_MAX);
}

/* False also where there are too few elements to screen, or no range. */
static bool passes_screen(const void *elements, int64_t count, int width,
                          const rsd_code_range *range)
{
    return count >= RSD_BATCH && range->mask != 0 &&
           rsd_find_kernels(NULL)->arithmetic->audits.screens[rsd_width_index(width)](elements,
                                                                                      count, range);
}

static void check_divisors(rsd_context *cx, const float *values, int64_t first, int64_t count)
{
    /* Every run pays for this check, so the magnitudes' bits are screened in vectors first. */
    static const rsd_code_range divisors = {0x7FFFFFFF, 1, 0x7F7FFFFF - 1};
    if (passes_screen(values, count, sizeof *values, &divisors))
        return;
    for (int64_t i = 0; i < count; i++) {
        if (!is_divisor(values[i]))
            rsd_fail(cx, RESTRIDE_ERROR_QUANTIZATION,
                     "scale[%lld] is %g as f32, expected a finite number other than 0",
                     (long long)first + i, values[i]);
    }
}

/* The arithmetic is in f32, which holds the whole numbers up to 2^24 and not all beyond. */
static void check_zero_points(rsd_context *cx, const double *values, int64_t first, int64_t count,
                              restride_dtype dtype)
{
    const bool integer = rsd_is_integer(dtype);
    const double least = integer ? (double)rsd_integer_min(dtype) : 0;
    const double most = integer ? (double)rsd_integer_max(dtype) : 0;
    for (int64_t i = 0; i < count; i++) {
        const double x = values[i];
        const long long index = first + i;
        if (!(fabs(x) <= 0x1p24) || x != (double)(int32_t)x)
            rsd_fail(cx, RESTRIDE_ERROR_QUANTIZATION,
                     "zero_point[%lld] is %.17g, expected a whole number of at most 2^24 in size",
                     index, x);
        if (x >= least && x <= most)
            continue;
        if (!integer)
            rsd_fail(cx, RESTRIDE_ERROR_QUANTIZATION, "zero_point[%lld] is %.0f, expected 0 for %s",
                     index, x, rsd_dtypes[dtype].name);
        rsd_fail(cx, RESTRIDE_ERROR_QUANTIZATION,
                 "zero_point[%lld] is %.0f, expected %.0f to %.0f for %s", index, x, least, most,
                 rsd_dtypes[dtype].name);
    }
}

static _Noreturn void refuse_index(rsd_context *cx, const rsd_operand_check *check,
                                   const void *data, int64_t position)
{
    /* A run has no arena for this text. */
    char text[64];
    rsd_writer out = rsd_writer_on(text, sizeof text);
    if (check->dtype == RESTRIDE_U64)
        rsd_write(&out, "%llu", (unsigned long long)((const uint64_t *)data)[position]);
    else
        rsd_write(&out, "%lld", (long long)rsd_read_integer(check->dtype, data, position));
    rsd_write(&out, ", which is out of range for axis %d", check->axis);
    if (check->letter)
        rsd_write(&out, " (%c)", check->letter);
    rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT, "indices[%lld] is %s, whose extent is %lld",
             (long long)position, text, (long long)check->extent);
}

static void check_indices(rsd_context *cx, const rsd_operand_check *check, const void *data,
                          int64_t first, int64_t count, int64_t *indices)
{
    rsd_read_integers(check->dtype, data, first, 1, count, indices);
    for (int64_t i = 0; i < count; i++) {
        if (indices[i] < -check->extent || indices[i] >= check->extent)
            refuse_index(cx, check, data, first + i);
    }
}

static void check_boxes(rsd_context *cx, const rsd_operand_check *check, const int64_t *numbers,
                        int64_t first, int64_t count)
{
    for (const int64_t *box = numbers; box < numbers + count; box += 4) {
        const bool is_empty = box[0] >= box[2] || box[1] >= box[3];
        if (is_empty || box[0] < 0 || box[1] < 0 || box[2] > check->extent ||
            box[3] > check->height)
            rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                     "boxes[%lld] is x0 %lld, y0 %lld, x1 %lld, y1 %lld, which %s the picture of "
                     "the width %lld and the height %lld",
                     (long long)((first + (box - numbers)) / 4), (long long)box[0],
                     (long long)box[1], (long long)box[2], (long long)box[3],
                     is_empty ? "has no pixel of" : "leaves", (long long)check->extent,
                     (long long)check->height);
    }
}

static void check_weights(rsd_context *cx, const float *values, int64_t first, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (!(values[i] >= 0 && values[i] < INFINITY))
            rsd_fail(cx, RESTRIDE_ERROR_QUANTIZATION,
                     "importance[%lld] is %g, expected a finite number that is not negative",
                     (long long)first + i, values[i]);
    }
}

/* Zero points that are stored as integers need no decoding to be found good. */
static bool are_plainly_zero_points(const rsd_operand_check *check, const void *data)
{
    if (!rsd_is_integer(check->dtype) || !rsd_is_integer(check->quantized))
        return false;
    const int64_t exact = 1 << 24;
    const int64_t most = (int64_t)fmin((double)rsd_integer_max(check->quantized), (double)exact);
    const rsd_code_range range = rsd_integer_codes(
        check->dtype, rsd_max(rsd_integer_min(check->quantized), -exact), (uint64_t)most);
    return passes_screen(data, check->count, rsd_width(check->dtype), &range);
}

static bool are_plainly_indices(const rsd_operand_check *check, const void *data)
{
    if (check->extent == 0)
        return false;
    const rsd_code_range range =
        rsd_integer_codes(check->dtype, -check->extent, (uint64_t)check->extent - 1);
    return passes_screen(data, check->count, rsd_width(check->dtype), &range);
}

static void run_check(rsd_context *cx, const rsd_operand_check *check, const void *data)
{
    if (check->role == RSD_ZERO_POINTS && are_plainly_zero_points(check, data))
        return;
    if (check->role == RSD_INDICES && are_plainly_indices(check, data))
        return;
    for (int64_t done = 0; done < check->count; done += RSD_VALUES_AT_ONCE) {
        const int64_t count = rsd_min(check->count - done, RSD_VALUES_AT_ONCE);
        union {
            float narrow[RSD_VALUES_AT_ONCE];
            double wide[RSD_VALUES_AT_ONCE];
            int64_t whole[RSD_VALUES_AT_ONCE];
        } values;
        switch (check->role) {
        case RSD_DIVISORS:
            rsd_decode_values(&check->cast, check->dtype, data, done, count, &values);
            check_divisors(cx, values.narrow, done, count);
            break;
        case RSD_WEIGHTS:
            rsd_decode_values(&check->cast, check->dtype, data, done, count, &values);
            check_weights(cx, values.narrow, done, count);
            break;
        case RSD_ZERO_POINTS:
            rsd_decode_values(&check->cast, check->dtype, data, done, count, &values);
            check_zero_points(cx, values.wide, done, count, check->quantized);
            break;
        case RSD_INDICES:
            check_indices(cx, check, data, done, count, values.whole);
            break;
        case RSD_BOXES:
            rsd_read_integers(check->dtype, data, done, 1, count, values.whole);
            check_boxes(cx, check, values.whole, done, count);
            break;
        }
    }
}

static bool is_listed(const rsd_operand_list *list, const rsd_operand_check *wanted)
{
    for (int i = 0; i < list->check_count; i++) {
        const rsd_operand_check *check = &list->checks[i];
        if (check->buffer == wanted->buffer && check->role == wanted->role &&
            check->quantized == wanted->quantized && check->dtype == wanted->dtype &&
            check->count == wanted->count && check->extent == wanted->extent &&
            check->height == wanted->height)
            return true;
    }
    return false;
}

/* Runs a check of values that are in the plan, or leaves that of an operand to each run. */
static void require(rsd_context *cx, rsd_operand_list *list, rsd_operand_check check,
                    const void *data)
{
    check.subject = cx->subject;
    check.step = cx->step;
    check.item = cx->item;
    if (check.buffer < 0) {
        run_check(cx, &check, data);
    } else if (!is_listed(list, &check)) {
        list->checks = rsd_make_room(cx, list->checks, list->check_count, sizeof check);
        list->checks[list->check_count++] = check;
    }
}

void rsd_require_indices(rsd_context *cx, rsd_operand_list *list, rsd_numbers indices,
                         rsd_logical tensor, int axis)
{
    const bool is_operand = indices.array.place == RSD_IN_BUFFER;
    const rsd_operand_check check = {.role = RSD_INDICES,
                                     .buffer = is_operand ? indices.array.buffer : -1,
                                     .dtype = indices.array.dtype,
                                     .count = indices.count,
                                     .extent = tensor.shape.extent[axis],
                                     .axis = axis,
                                     .letter = tensor.axes[*tensor.axes ? axis : 0]};
    require(cx, list, check, is_operand ? NULL : indices.array.data);
}

void rsd_require_boxes(rsd_context *cx, rsd_operand_list *list, rsd_numbers boxes,
                       const int64_t size[2])
{
    const bool is_operand = boxes.array.place == RSD_IN_BUFFER;
    const rsd_operand_check check = {.role = RSD_BOXES,
                                     .buffer = is_operand ? boxes.array.buffer : -1,
                                     .dtype = boxes.array.dtype,
                                     .count = boxes.count,
                                     .extent = size[1],
                                     .height = size[0]};
    require(cx, list, check, is_operand ? NULL : boxes.array.data);
}

/* Whether each value that the type `given` can hold is a zero point for `quantized`. */
static bool has_only_zero_points(restride_dtype given, restride_dtype quantized)
{
    return rsd_is_integer(given) && rsd_is_integer(quantized) && rsd_dtypes[given].bits <= 16 &&
           rsd_integer_min(given) >= rsd_integer_min(quantized) &&
           rsd_integer_max(given) <= rsd_integer_max(quantized);
}

void rsd_require_role(rsd_context *cx, rsd_operand_list *list, restride_values given, rsd_role role,
                      restride_dtype dtype)
{
    if (!given.data || (role == RSD_ZERO_POINTS && has_only_zero_points(given.dtype, dtype)))
        return;
    const restride_dtype judged_as = role == RSD_ZERO_POINTS ? RESTRIDE_F64 : RESTRIDE_F32;
    const rsd_operand_check check = {.role = role,
                                     .quantized = dtype,
                                     .buffer = rsd_operand_number(given),
                                     .dtype = given.dtype,
                                     .count = rsd_shape_size((rsd_shape){given.rank, given.shape}),
                                     .cast = rsd_cast_routine(cx, given.dtype, judged_as, false)};
    require(cx, list, check, given.data);
}

int rsd_list_single(rsd_context *cx, rsd_operand_list *list, rsd_array array, bool is_zero_point)
{
    if (list->single_count == RSD_MAX_SINGLES)
        return -1;
    rsd_list_array(cx, list, array);
    list->singles = rsd_make_room(cx, list->singles, list->single_count, sizeof(rsd_single));
    list->singles[list->single_count] = (rsd_single){array, is_zero_point};
    return list->single_count++;
}

void rsd_list_array(rsd_context *cx, rsd_operand_list *list, rsd_array array)
{
    if (array.place != RSD_IN_WORKSPACE || array.repacking->offset >= 0)
        return;
    rsd_repacking *repacking = array.repacking;
    rsd_list_array(cx, list, repacking->from);
    const int64_t bytes = rsd_product(cx, rsd_shape_size(repacking->shape), sizeof(float));

    /* The workspace may lie anywhere, so its size starts with the room to align it. */
    repacking->offset = rsd_max(list->workspace_size - WORKSPACE_ALIGNMENT, 0);
    list->workspace_size = rsd_product(
        cx, WORKSPACE_ALIGNMENT + repacking->offset + rsd_round_up(bytes, WORKSPACE_ALIGNMENT), 1);
    list->repackings =
        rsd_make_room(cx, list->repackings, list->repacking_count, sizeof(rsd_repacking *));
    list->repackings[list->repacking_count++] = repacking;
}

restride_status rsd_check_operand_buffers(const rsd_operand_list *list,
                                          const restride_input *buffers, restride_error *error)
{
    for (int i = 0; i < list->count; i++) {
        const rsd_operand_need need = list->needs[i];
        if (need.bytes == 0)
            continue;
        if (!buffers[i].data)
            return rsd_error(error, RESTRIDE_ERROR_BUFFER, "operand %d is NULL", i);
        if (buffers[i].size < (uint64_t)need.bytes)
            return rsd_error(error, RESTRIDE_ERROR_BUFFER,
                             "operand %d has %zu bytes, expected at least %lld", i, buffers[i].size,
                             (long long)need.bytes);
        if ((uintptr_t)buffers[i].data & (uintptr_t)(need.alignment - 1))
            return rsd_error(error, RESTRIDE_ERROR_BUFFER,
                             "operand %d is not aligned to its elements of %d bytes", i,
                             need.alignment);
    }
    return RESTRIDE_OK;
}

typedef struct binding {
    const rsd_operand_list *list;
    rsd_bound_operands *bound;
} binding;

RSD_FOR_GPU float rsd_read_single(const rsd_single *single, const void *data)
{
    const rsd_array *array = &single->array;
    float value;
    if (array->decoder)
        rsd_decode_values(array->decoder, array->dtype, data, array->first, 1, &value);
    else
        value = ((const float *)data)[array->first];
    /* A zero point of -0 means 0, and must not change the sign of a result. */
    return single->is_zero_point ? value + 0.0F : value;
}

static void run_listed_check(rsd_context *cx, const rsd_operand_check *check, const void *data)
{
    rsd_blame(cx, check->subject, check->item);
    cx->step = check->step;
    run_check(cx, check, data);
}

static void bind(rsd_context *cx, void *argument)
{
    const rsd_operand_list *list = ((const binding *)argument)->list;
    rsd_bound_operands *bound = ((const binding *)argument)->bound;
    for (int i = 0; i < list->check_count; i++)
        run_listed_check(cx, &list->checks[i], bound->buffers[list->checks[i].buffer].data);
    for (int i = 0; i < list->repacking_count; i++) {
        const rsd_repacking *repacking = list->repackings[i];
        rsd_run_repacking(repacking, rsd_locate_array(&repacking->from, bound),
                          (float *)(void *)(bound->workspace + repacking->offset));
    }
    for (int i = 0; i < list->single_count; i++)
        bound->singles[i] =
            rsd_read_single(&list->singles[i], rsd_locate_array(&list->singles[i].array, bound));
}

restride_status rsd_bind_operands(const rsd_operand_list *list, const restride_input *buffers,
                                  void *workspace, rsd_bound_operands *bound, restride_error *error)
{
    bound->buffers = buffers;
    bound->workspace = NULL;
    bound->strips = NULL;
    if (list->workspace_size > 0)
        bound->workspace = (char *)workspace + -(uintptr_t)workspace % WORKSPACE_ALIGNMENT;
    if (list->check_count + list->repacking_count + list->single_count == 0)
        return RESTRIDE_OK;
    rsd_arena none = {.is_fixed = true};
    const rsd_float_mode mode = rsd_enter_default_mode();
    const restride_status status = rsd_try(bind, &(binding){list, bound}, &none, error);
    rsd_restore_mode(mode);
    return status;
}

RSD_FOR_GPU bool rsd_has_checks(const rsd_operand_list *list, int buffer)
{
    for (int i = 0; i < list->check_count; i++) {
        if (list->checks[i].buffer == buffer)
            return true;
    }
    return false;
}

typedef struct one_operand {
    const rsd_operand_list *list;
    int buffer;
    const void *data;
} one_operand;

static void check_one(rsd_context *cx, void *argument)
{
    const one_operand *one = argument;
    for (int i = 0; i < one->list->check_count; i++) {
        if (one->list->checks[i].buffer == one->buffer)
            run_listed_check(cx, &one->list->checks[i], one->data);
    }
}

RSD_FOR_GPU restride_status rsd_check_operand(const rsd_operand_list *list, int buffer,
                                              const void *data, restride_error *error)
{
    rsd_arena none = {.is_fixed = true};
    const rsd_float_mode mode = rsd_enter_default_mode();
    const restride_status status =
        rsd_try(check_one, &(one_operand){list, buffer, data}, &none, error);
    rsd_restore_mode(mode);
    return status;
}
