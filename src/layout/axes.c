/* Axis letters: finding them, matching them and supplying them. */
#include "layout/layout.h"
#include "layout/synonyms.h"

static int position_of(const char *axes, char letter)
{
    for (int i = 0; axes[i]; i++) {
        if (axes[i] == letter)
            return i;
    }
    return -1;
}

int rsd_find_axis(const char *axes, char letter, const char *own)
{
    int position = position_of(axes, letter);
    if (position >= 0)
        return position;
    char other = rsd_axis_synonym(letter);
    return position_of(own, other) < 0 ? position_of(axes, other) : -1;
}

int rsd_resolve_axis(rsd_context *cx, rsd_logical logical, int axis)
{
    int rank = logical.shape.rank;
    if (axis == RESTRIDE_AXIS_CHANNEL)
        axis = *logical.axes ? RESTRIDE_AXIS('C') : -1;
    if (axis >= RESTRIDE_AXIS('A') && axis <= RESTRIDE_AXIS('z')) {
        char letter = rsd_upper((char)(axis - RESTRIDE_AXIS(0)));
        int position = rsd_find_axis(logical.axes, letter, "");
        if (position < 0 && *logical.axes)
            rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT, "no axis %c: the tensor's axes are %s", letter,
                     logical.axes);
        if (position < 0)
            rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT,
                     "no axis %c: the tensor has no axis letters; give it a layout such as NHWC",
                     letter);
        return position;
    }
    if (axis < -rank || axis >= rank)
        rsd_fail(cx, RESTRIDE_ERROR_ARGUMENT, "axis %d is out of range for rank %d", axis, rank);
    return axis < 0 ? axis + rank : axis;
}

const char *rsd_axis_text(rsd_context *cx, rsd_logical logical, int axis)
{
    if (*logical.axes)
        return rsd_format(cx, "axis %d (%c)", axis, logical.axes[axis]);
    return rsd_format(cx, "axis %d", axis);
}

void rsd_write_named_extents(rsd_writer *out, rsd_logical logical)
{
    for (int i = 0; i < logical.shape.rank; i++)
        rsd_write(out, "%s%c=%lld", i > 0 ? "," : "", rsd_lower(logical.axes[i]),
                  (long long)logical.shape.extent[i]);
}

const char *rsd_expansion_axes(int rank)
{
    static const char *const by_rank[] = {"", "C", "CH", "CHW", "NCHW"};
    return by_rank[rank];
}

typedef struct expansion_question {
    const char *layout;
    int rank;
    int *needed;
} expansion_question;

static void ask_expansion(rsd_context *cx, void *argument)
{
    const expansion_question *question = argument;
    rsd_require(cx, question->needed, "needed");
    if (question->rank < 0)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "the rank is %d: it cannot be negative", question->rank);
    rsd_spec spec;
    rsd_spec_parse(cx, question->layout, &spec);
    *question->needed = spec.expands && question->rank < 4;
}

restride_status restride_needs_expansion(const char *layout, int rank, int *needed,
                                         restride_error *error)
{
    return rsd_try_once(ask_expansion, &(expansion_question){layout, rank, needed}, error);
}

restride_status restride_expand_shape(int rank, const int64_t *shape, const char *axes,
                                      int64_t nchw[4], restride_error *error)
{
    if (rank < 0 || rank > 4)
        return rsd_error(error, RESTRIDE_ERROR_SHAPE, "shape has rank %d, expected 0 to 4", rank);
    if (!nchw || (rank > 0 && !shape))
        return rsd_null_argument(error, nchw ? "shape" : "nchw");
    if (!axes)
        axes = rsd_expansion_axes(rank);
    if (strlen(axes) != (size_t)rank)
        return rsd_error(error, RESTRIDE_ERROR_SHAPE, "axes has %zu letters, expected the rank, %d",
                         strlen(axes), rank);
    int64_t expanded[4] = {-1, -1, -1, -1};
    for (int i = 0; i < rank; i++) {
        int position = rsd_find_axis("NCHW", rsd_upper(axes[i]), "");
        if (position < 0 || expanded[position] >= 0)
            return rsd_error(error, RESTRIDE_ERROR_LAYOUT,
                             "axes[%d] is '%c', expected one of N, C, H and W, each at most once",
                             i, rsd_is_letter(axes[i]) ? axes[i] : '?');
        if (shape[i] < 0)
            return rsd_error(error, RESTRIDE_ERROR_SHAPE,
                             "shape[%d] is %lld: an extent cannot be negative", i,
                             (long long)shape[i]);
        expanded[position] = shape[i];
    }
    for (int i = 0; i < 4; i++)
        nchw[i] = expanded[i] < 0 ? 1 : expanded[i];
    return RESTRIDE_OK;
}
