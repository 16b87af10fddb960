/* The pad step, in all its modes. */
#include "job/scalars.h"
#include "job/steps/axis_lists.h"
#include "job/steps/table.h"

enum argument {
    BEFORE,
    AFTER,
    VALUE,
    MODE,
    AXES,
    VALUES,
    AXIS
};

static const char *const modes[] = {[RESTRIDE_PAD_CONSTANT] = "constant",
                                    [RESTRIDE_PAD_EDGE] = "edge",
                                    [RESTRIDE_PAD_REFLECT] = "reflect",
                                    [RESTRIDE_PAD_SYMMETRIC] = "symmetric",
                                    [RESTRIDE_PAD_WRAP] = "wrap",
                                    [RESTRIDE_PAD_KEEP] = "keep",
                                    NULL};

/* By axis. */
typedef struct widths {
    int64_t *before, *after;
} widths;

static widths read_widths(rsd_context *cx, const rsd_step *step, rsd_logical logical)
{
    const restride_argument *a = step->arguments;
    const int rank = logical.shape.rank;
    const int *axes = a[AXES].as.axes;
    const bool is_for_all = !axes && a[BEFORE].count == 1;
    if (!axes && !is_for_all)
        rsd_require_rank(cx, &a[BEFORE], logical, "the list of widths");
    const widths w = {RSD_ZEROS(cx, int64_t, rank), RSD_ZEROS(cx, int64_t, rank)};
    uint64_t claimed = 0;
    for (int i = 0; i < (axes ? a[AXES].count : rank); i++) {
        const int axis = axes ? rsd_claim_axis(cx, logical, axes[i], &claimed, "axes") : i;
        w.before[axis] = a[BEFORE].as.integers[is_for_all ? 0 : i];
        w.after[axis] = a[AFTER].as.integers[is_for_all ? 0 : i];
    }
    return w;
}

/* Slices off what the negative widths ask for, and makes them 0. */
static void crop_first(rsd_context *cx, rsd_logical logical, widths w, rsd_chain *chain)
{
    const rsd_slicing s = rsd_keep_all(cx, logical.shape);
    for (int i = 0; i < logical.shape.rank; i++) {
        const int64_t before = w.before[i], after = w.after[i], extent = s.extent[i];
        if (before > RSD_MAX_SIZE || after > RSD_MAX_SIZE)
            rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "too large: a width of %s is %lld, past 2^60",
                     rsd_axis_text(cx, logical, i), (long long)rsd_max(before, after));
        if (before < -extent || after < -extent - rsd_min(before, 0))
            rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                     "the widths %lld and %lld crop more than the extent of %s, which is %lld",
                     (long long)before, (long long)after, rsd_axis_text(cx, logical, i),
                     (long long)extent);
        s.start[i] = -rsd_min(before, 0);
        s.extent[i] += rsd_min(before, 0) + rsd_min(after, 0);
        w.before[i] = rsd_max(before, 0);
        w.after[i] = rsd_max(after, 0);
    }
    rsd_chain_slice(cx, chain, s.start, s.step, s.extent);
}

static rsd_shape widened(rsd_context *cx, rsd_shape shape, widths w)
{
    int64_t *extent = RSD_NEW(cx, int64_t, shape.rank);
    for (int i = 0; i < shape.rank; i++)
        extent[i] = w.before[i] + shape.extent[i] + w.after[i];
    return (rsd_shape){shape.rank, extent};
}

/*
 * A border that is wider than its axis goes on periodically. So one period is made, which is tiled
 * and then cut to size. For a b c, a reflection's period is a b c b.
 */
static void repeat_period(rsd_context *cx, rsd_chain *chain, int axis, rsd_border border, widths w)
{
    const int rank = chain->shape.rank;
    const int64_t extent = chain->shape.extent[axis],
                  length = w.before[axis] + extent + w.after[axis];
    int64_t *period = RSD_COPY(cx, int64_t, chain->shape.extent, rank);
    if (border != RSD_WRAP)
        period[axis] += border == RSD_REFLECT ? extent - 2 : extent;
    rsd_chain_border(cx, chain, RSD_ZEROS(cx, int64_t, rank), period, border);

    const int64_t first = rsd_round_up(w.before[axis], period[axis]) - w.before[axis];
    int64_t *repeats = RSD_NEW(cx, int64_t, rank);
    for (int i = 0; i < rank; i++)
        repeats[i] = i == axis ? rsd_ceil_div(first + length, period[axis]) : 1;
    rsd_chain_tile(cx, chain, repeats);
    rsd_chain_keep_range(cx, chain, axis, first, length);
    w.before[axis] = w.after[axis] = 0;
}

static void add_borders(rsd_flow *flow, rsd_chain *chain, widths w, restride_pad_mode mode)
{
    static const rsd_border borders[] = {[RESTRIDE_PAD_EDGE] = RSD_EDGE,
                                         [RESTRIDE_PAD_REFLECT] = RSD_REFLECT,
                                         [RESTRIDE_PAD_SYMMETRIC] = RSD_SYMMETRIC,
                                         [RESTRIDE_PAD_WRAP] = RSD_WRAP};
    rsd_context *cx = flow->cx;
    (void)rsd_checked_size(cx, widened(cx, chain->shape, w));
    for (int i = 0; i < chain->shape.rank; i++) {
        const int64_t widest = rsd_max(w.before[i], w.after[i]), extent = chain->shape.extent[i];
        if (widest > 0 && extent == 0)
            rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                     "%s is empty, so the mode %s has nothing to fill a width of %lld with",
                     rsd_axis_text(cx, flow->logical, i), modes[mode], (long long)widest);
        if (widest > 0 && widest > rsd_widest_border(borders[mode], extent))
            repeat_period(cx, chain, i, borders[mode], w);
    }

    /* Each axis has a primitive of its own, so that a pass can end between two of them. */
    for (int i = 0; i < chain->shape.rank; i++) {
        if (w.before[i] == 0 && w.after[i] == 0)
            continue;
        int64_t *before = RSD_ZEROS(cx, int64_t, chain->shape.rank);
        int64_t *extents = RSD_COPY(cx, int64_t, chain->shape.extent, chain->shape.rank);
        before[i] = w.before[i];
        extents[i] += w.before[i] + w.after[i];
        rsd_chain_border(cx, chain, before, extents, borders[mode]);
    }
    rsd_add_move(flow, chain, true);
}

/* A run reads the values as they are, so it has none to convert or to refuse. */
static const rsd_array *operand_of(rsd_flow *flow, restride_values given)
{
    rsd_context *cx = flow->cx;
    const rsd_array array = rsd_read_array(cx, flow->operands, given, "values").array;
    if (given.dtype != flow->element.dtype || rsd_dtypes[given.dtype].bits < 8)
        rsd_fail(cx, RESTRIDE_ERROR_TYPE,
                 "values is an operand of %s and the tensor is %s, expected the same type of at "
                 "least 8 bits",
                 rsd_dtypes[given.dtype].name, rsd_dtypes[flow->element.dtype].name);
    return RSD_COPY(cx, rsd_array, &array, 1);
}

static rsd_padding padding_by_index(rsd_flow *flow, const rsd_step *step, rsd_shape result)
{
    rsd_context *cx = flow->cx;
    const restride_values given = step->arguments[VALUES].as.values;
    rsd_padding padding = {.count = rsd_shape_size((rsd_shape){given.rank, given.shape})};
    if (padding.count != 1) {
        padding.axis = rsd_resolve_axis(cx, flow->logical, step->arguments[AXIS].as.axis);
        if (given.rank != 1 || padding.count != result.extent[padding.axis])
            rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                     "values has the shape %s, expected a single value or [%lld], one for each "
                     "index of %s",
                     rsd_format_list(cx, given.rank, given.shape),
                     (long long)result.extent[padding.axis],
                     rsd_axis_text(cx, flow->logical, padding.axis));
    }
    if (rsd_is_operand(given))
        padding.operand = operand_of(flow, given);
    else
        padding.bytes = rsd_encode_values(cx, given, padding.count, flow->element, "values");
    return padding;
}

static void pad(rsd_flow *flow, const rsd_step *step)
{
    rsd_context *cx = flow->cx;
    const restride_pad_mode mode = (restride_pad_mode)step->arguments[MODE].as.choice;
    const restride_scalar value = step->arguments[VALUE].as.scalar;
    const bool has_value = value.kind != RESTRIDE_SCALAR_DEFAULT;
    const bool has_values = step->arguments[VALUES].as.values.data != NULL;
    if (has_value && has_values)
        rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT, "both value and values are given, expected one");
    if ((has_value || has_values) && mode != RESTRIDE_PAD_CONSTANT)
        rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT, "the mode is %s, which takes no value", modes[mode]);
    if (step->arguments[AXIS].kind != RESTRIDE_ARGUMENT_NONE && !has_values)
        rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                 "axis says where a list of values lies, but there is none; to pad just one axis, "
                 "name it in the widths");
    flow->keeps_elements |= mode == RESTRIDE_PAD_KEEP;

    const widths w = read_widths(cx, step, flow->logical);
    rsd_chain chain = {.shape = flow->logical.shape};
    crop_first(cx, flow->logical, w, &chain);
    if (mode != RESTRIDE_PAD_CONSTANT && mode != RESTRIDE_PAD_KEEP) {
        add_borders(flow, &chain, w, mode);
        return;
    }
    rsd_chain_pad(cx, &chain, w.before, widened(cx, chain.shape, w).extent, 0);
    rsd_follow_chain(flow, &chain, false);
    if (mode == RESTRIDE_PAD_KEEP)
        rsd_add_padding(flow, &chain, (rsd_padding){.bytes = NULL});
    else if (has_values)
        rsd_add_padding(flow, &chain, padding_by_index(flow, step, chain.shape));
    else
        rsd_add_padded(flow, &chain, value, "the value");
}

static const rsd_step_type pad_step = {
    .info = {.name = "pad", .summary = "adds elements at the axes' ends; a negative width crops"},
    .arguments = {[BEFORE] = {"before", RESTRIDE_ARGUMENT_INTEGERS, .optional = 0},
                  [AFTER] = {"after", RESTRIDE_ARGUMENT_INTEGERS, .optional = 0},
                  [VALUE] = {"value", RESTRIDE_ARGUMENT_SCALAR, .optional = 1},
                  [MODE] = {"mode", RESTRIDE_ARGUMENT_CHOICE, .optional = 1, .choices = modes},
                  [AXES] = {"axes", RESTRIDE_ARGUMENT_AXES, .optional = 1},
                  [VALUES] = {"values", RESTRIDE_ARGUMENT_VALUES, .optional = 1},
                  [AXIS] = {"axis", RESTRIDE_ARGUMENT_AXIS, .optional = 1}},
    .apply = pad,
    .repeats_integers = true,
};

static void pad_every_axis(rsd_flow *flow, const rsd_step *step)
{
    rsd_require_rank(flow->cx, &step->arguments[BEFORE], flow->logical, "the list of widths");
    pad(flow, step);
}

/* This function's `rank` is checked, so one pair of widths does not stand for all. */
static const rsd_step_type pad_every_axis_step = {
    .info = {.name = "pad"},
    .arguments = {[BEFORE] = {"before", RESTRIDE_ARGUMENT_INTEGERS, .optional = 0},
                  [AFTER] = {"after", RESTRIDE_ARGUMENT_INTEGERS, .optional = 0},
                  [VALUE] = {"value", RESTRIDE_ARGUMENT_SCALAR, .optional = 1}},
    .apply = pad_every_axis,
};

void restride_steps_pad(restride_steps *steps, int rank, const int64_t *before,
                        const int64_t *after, restride_scalar value)
{
    RSD_RECORD(steps, &pad_every_axis_step, RSD_LIST(INTEGERS, integers, rank, before),
               RSD_LIST(INTEGERS, integers, rank, after), RSD_ARGUMENT(SCALAR, scalar, value));
}

void restride_steps_pad_axes(restride_steps *steps, int count, const int *axes,
                             const int64_t *before, const int64_t *after, restride_pad_mode mode,
                             restride_scalar value)
{
    RSD_RECORD(steps, &pad_step, RSD_LIST(INTEGERS, integers, count, before),
               RSD_LIST(INTEGERS, integers, count, after), RSD_ARGUMENT(SCALAR, scalar, value),
               RSD_ARGUMENT(CHOICE, choice, (int)mode), RSD_LIST(AXES, axes, count, axes));
}

void restride_steps_pad_values(restride_steps *steps, int count, const int *axes,
                               const int64_t *before, const int64_t *after, restride_values values,
                               int axis)
{
    RSD_RECORD(
        steps, &pad_step, RSD_LIST(INTEGERS, integers, count, before),
        RSD_LIST(INTEGERS, integers, count, after), [AXES] = RSD_LIST(AXES, axes, count, axes),
        RSD_ARGUMENT(VALUES, values, values), RSD_ARGUMENT(AXIS, axis, axis));
}

const rsd_step_type *const rsd_padding_steps[] = {&pad_step, NULL};
