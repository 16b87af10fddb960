/*
 * The form in which a thread follows its elements back through the chain, as rsd_trace_element
 * does. Elements are numbered by rising address, so the writes are coalesced. One that turns out to
 * be another job's, or in a pad with the mode keep, is left as it is.
 */
#include "gpu/write/writer.h"
#include "index/groups.h"

enum {
    ELEMENTS_OF_THREAD = 8 /* so that several loads are under way together */
};

typedef struct tracer {
    rsg_writer *w;
    rsd_context *cx;
    int names;
    const rsd_job *job; /* whose chain it is in: the request's, or one that joins that */
    const char *index[RSD_MAX_RANK];       /* on the present array's axes; NULL for 0 */
    const char *address[RSD_MAX_OPERANDS]; /* so far */
} tracer;

static const char *define(tracer *t, const char *value)
{
    const char *name = rsd_format(t->cx, "c%d", t->names++);
    /* Compilers would warn about comparisons with a constant. */
    rsg_define(t->w->code, strchr(value, 'c') || strchr(value, 'n') ? "const index_t" : "index_t",
               name, value);
    return name;
}

static const char *add_index(const tracer *t, const char *sum, const char *index, int64_t factor)
{
    return index ? rsg_add_term(t->cx, sum, index, factor) : sum;
}

static int64_t unit_count(const rsg_writer *w)
{
    rsd_element element = w->job->destination->element;
    return rsd_checked_size(w->cx, w->request->window->size) * element.width /
           rsd_unit_width(element);
}

/* Defines the coordinates of unit number `n` in the stored array, and its address. */
static tracer begin_trace(rsg_writer *w)
{
    const rsd_window *window = w->request->window;
    rsd_element element = w->job->destination->element;
    int rank = window->size.rank, order[RSD_MAX_RANK];
    tracer t = {w, w->cx, 0, NULL, {NULL}, {NULL}};
    rsd_loop loops[RSD_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        loops[axis] = (rsd_loop){window->size.extent[axis], (int64_t *)&window->strides[axis]};
    rsd_order_loops(loops, rank, 0, order);

    int64_t below = element.width / rsd_unit_width(element), limit = unit_count(w);
    int64_t lowest = window->origin;
    const char *sum = below > 1 ? define(&t, rsg_digit_of(w->cx, "n", 1, below, limit)) : "";
    for (int s = 0; s < RSD_MAX_OPERANDS; s++)
        t.address[s] = s == RSD_SOURCE ? sum : "";
    for (int i = 0; i < rank; i++) {
        int axis = order[i];
        int64_t extent = window->size.extent[axis], stride = window->strides[axis];
        int64_t begin = window->begin ? window->begin[axis] : 0;
        const char *digit =
            extent > 1 ? define(&t, rsg_digit_of(w->cx, "n", below, extent, limit)) : NULL;
        const char *first = rsg_add_number(w->cx, "", begin + (stride < 0 ? extent - 1 : 0));
        t.index[axis] = !*first && stride >= 0
                            ? digit
                            : define(&t, rsg_sum(add_index(&t, first, digit, stride < 0 ? -1 : 1)));
        sum = add_index(&t, sum, digit, rsd_abs(stride));
        lowest += rsd_min(stride, 0) * (extent - 1);
        below *= extent;
    }
    t.address[RSD_DESTINATION] = rsg_sum(rsg_add_number(w->cx, sum, lowest));
    return t;
}

static void undo_reshape(tracer *t, const rsd_primitive *primitive)
{
    const char *before[RSD_MAX_RANK] = {NULL};
    for (rsd_group group = {0}; rsd_next_group(primitive, &group);) {
        const char *flat = "";
        int64_t size = 1, below = 1;
        for (int i = group.out_end - 1; i >= group.out_first; size *= primitive->out.extent[i--])
            flat = add_index(t, flat, t->index[i], size);
        if (!*flat)
            continue;
        flat = strchr(flat, ' ') ? define(t, flat) : flat;
        for (int i = group.in_end - 1; i >= group.in_first; below *= primitive->in.extent[i--]) {
            if (primitive->in.extent[i] > 1)
                before[i] = primitive->in.extent[i] == size
                                ? flat
                                : define(t, rsg_digit_of(t->cx, flat, below,
                                                         primitive->in.extent[i], size));
        }
    }
    memcpy(t->index, before, sizeof before);
}

static bool may_leave_elements(const rsg_writer *w)
{
    return w->request->joined || w->job->map.concat || w->job->keeps_elements;
}

static const char left_alone[] = "*is_left = 1";

/* The pads of a job that joins the request's are written by its own launch. */
static const char *result_of(const tracer *t, int fill)
{
    if (t->job != t->w->job || t->job->map.fills[fill].is_kept)
        return left_alone;
    const char *at[RSD_MAX_OPERANDS] = {NULL};
    for (int s = 0; s < t->w->job->map.operand_count; s++)
        at[s] = rsg_sum(t->address[s]);
    return rsg_result(t->w, fill, rsd_format(t->cx, "load_unit(source, %s)", at[RSD_SOURCE]), at);
}

/* At the pad's own coordinates, which choose among its values if it has several. */
static const char *pad_value(const tracer *t, const rsd_primitive *pad)
{
    tracer own = *t;
    const int width = t->job->map.fills[pad->fill].width;
    if (pad->step && width != 0) {
        own.address[RSD_SOURCE] = "";
        for (int i = 0; i < pad->out.rank; i++)
            own.address[RSD_SOURCE] =
                add_index(t, own.address[RSD_SOURCE], t->index[i], pad->step[i] * width);
    }
    return result_of(&own, pad->fill);
}

/* An index that lay before the start has wrapped around, and lies past the end too. */
static void undo_pad(tracer *t, const rsd_primitive *primitive)
{
    const char *outside = "", *value = primitive->fill != 0 ? pad_value(t, primitive) : NULL;
    for (int i = 0; i < primitive->in.rank; i++) {
        if (primitive->in.extent[i] == primitive->out.extent[i])
            continue;
        const char *index = t->index[i] ? t->index[i] : define(t, "0");
        t->index[i] = primitive->start[i] == 0
                          ? index
                          : define(t, rsg_add_number(t->cx, index, -primitive->start[i]));
        outside = rsg_join(
            t->cx, outside, " || ",
            rsd_format(t->cx, "%s >= %lld", t->index[i], (long long)primitive->in.extent[i]));
    }
    if (value) {
        rsg_line(t->w->code, "if (%s)", outside);
        rsg_line(t->w->code, "    return %s;", value);
    }
}

/* The index j of the result, on one side of the axis, as an expression. */
static const char *folded(tracer *t, const rsd_primitive *border, int axis, int64_t sample)
{
    const rsd_fold fold = rsd_fold_at(border->border, border->in.extent[axis], sample);
    const char *first = rsg_add_number(t->cx, "", fold.offset - fold.slope * border->start[axis]);
    return rsg_sum(add_index(t, first, t->index[axis], fold.slope));
}

static void undo_border(tracer *t, const rsd_primitive *primitive)
{
    for (int i = 0; i < primitive->in.rank; i++) {
        if (!rsd_changes_axis(primitive, i))
            continue;
        const long long start = primitive->start[i], extent = primitive->in.extent[i];
        t->index[i] = t->index[i] ? t->index[i] : define(t, "0");
        const char *value = rsd_format(t->cx, "%s >= %lld ? %s : %s", t->index[i], start + extent,
                                       folded(t, primitive, i, extent), folded(t, primitive, i, 0));
        if (start > 0)
            value = rsd_format(t->cx, "%s < %lld ? %s : %s", t->index[i], start,
                               folded(t, primitive, i, -1), value);
        t->index[i] = define(t, value);
    }
}

static void undo_unfolding(tracer *t, const rsd_primitive *primitive)
{
    const char *before[RSD_MAX_RANK] = {NULL};
    for (int axis = 0; axis < primitive->in.rank; axis++) {
        const char *sum = "";
        for (int i = 0; i < primitive->out.rank; i++) {
            if (primitive->order[i] == axis && primitive->out.extent[i] > 1)
                sum = add_index(t, sum, t->index[i], primitive->step[i]);
        }
        before[axis] = *sum ? define(t, sum) : NULL;
    }
    memcpy(t->index, before, sizeof before);
}

static void undo_take(tracer *t, const rsd_primitive *take)
{
    const char **index = &t->index[take->axis];
    *index = define(t, rsg_read_index(t->w, rsg_own_operand(t->w, t->job, take->operand),
                                      *index ? *index : "0", take->in.extent[take->axis]));
}

/* An audit's index counts from its own origin. */
static void attach(tracer *t, const rsd_primitive *primitive)
{
    const int operand = rsg_own_operand(t->w, t->job, primitive->operand);
    const int64_t unit = rsg_unit_of_operand(t->w->job, operand);
    const char **address = &t->address[operand];
    for (int i = 0; i < primitive->in.rank; i++) {
        if (primitive->in.extent[i] > 1)
            *address = add_index(t, *address, t->index[i], primitive->step[i] / unit);
    }
    if (operand != t->w->job->index_operand)
        *address = rsg_add_number(t->cx, *address, primitive->origin / unit);
}

static void undo(tracer *t, const rsd_primitive *primitive)
{
    const char *after[RSD_MAX_RANK];
    memcpy(after, t->index, sizeof after);
    switch (primitive->kind) {
    case RSD_RESHAPE:
        undo_reshape(t, primitive);
        break;
    case RSD_PERMUTE:
        for (int i = 0; i < primitive->in.rank; i++)
            t->index[primitive->order[i]] = after[i];
        break;
    case RSD_SLICE:
        for (int i = 0; i < primitive->in.rank; i++) {
            int64_t step = primitive->out.extent[i] > 1 ? primitive->step[i] : 0;
            if (primitive->start[i] != 0 || primitive->step[i] != 1)
                t->index[i] =
                    define(t, rsg_sum(add_index(t, rsg_add_number(t->cx, "", primitive->start[i]),
                                                after[i], step)));
        }
        break;
    case RSD_PAD:
        undo_pad(t, primitive);
        break;
    case RSD_BORDER:
        undo_border(t, primitive);
        break;
    case RSD_UNFOLD:
        undo_unfolding(t, primitive);
        break;
    case RSD_TAKE:
        undo_take(t, primitive);
        break;
    case RSD_ATTACH:
        attach(t, primitive);
        break;
    }
}

/* Returns the result, if a pad of an empty array has settled it; or else NULL. */
static const char *undo_chain(tracer *t, const rsd_job *job)
{
    t->job = job;
    for (int k = job->map.chain.count - 1; k >= 0; k--) {
        const rsd_primitive *primitive = &job->map.chain.primitives[k];
        if (primitive->kind == RSD_PAD && primitive->fill != 0 &&
            rsd_checked_size(t->cx, primitive->in) == 0)
            return pad_value(t, primitive);
        undo(t, primitive);
    }
    return NULL;
}

static void enter_piece(tracer *t, const rsd_concat *concat, int piece)
{
    const int64_t begin = rsd_piece_begin(concat, piece), end = concat->ends[piece];
    const char **index = &t->index[concat->axis];
    if (end - begin == concat->ends[concat->count - 1])
        return;
    *index = define(t, rsg_sum(rsg_add_number(t->cx, *index ? *index : "", -begin)));
    rsg_line(t->w->code, "if (%s >= %lld)", *index, (long long)(end - begin));
    rsg_line(t->w->code, "    return %s;", left_alone);
}

/* The same for a job's chain, after those of the jobs that join it. */
static const char *undo_lineage(tracer *t, const rsg_lineage *lineage)
{
    const char *result = lineage->joined ? undo_lineage(t, lineage->joined) : NULL;
    if (result)
        return result;
    if (lineage->joined)
        enter_piece(t, lineage->joined->job->map.concat, lineage->piece);
    return undo_chain(t, lineage->job);
}

static void write_value_function(rsg_writer *w)
{
    const rsd_job *job = w->job;
    rsg_blank_line(w->code);
    rsg_line(w->code,
             "/* Follows the destination's element number n back to where it comes from. */");
    rsg_line(w->code, "FUNCTION %s value_of(%s, index_t n%s)",
             rsg_type_of(rsd_unit_width(job->destination->element)), w->declared,
             may_leave_elements(w) ? ", int *is_left" : "");
    rsg_line(w->code, "{");
    tracer t = begin_trace(w);
    const char *result =
        undo_lineage(&t, &(rsg_lineage){job, w->request->joined, w->request->piece});
    if (!result && job->source)
        result = result_of(&t, 0);
    rsg_line(w->code, "return %s;", result ? result : left_alone);
    rsg_line(w->code, "}");
}

static void write_address_function(rsg_writer *w)
{
    rsg_blank_line(w->code);
    rsg_line(w->code, "FUNCTION index_t address_of(index_t n)");
    rsg_line(w->code, "{");
    tracer t = begin_trace(w);
    rsg_line(w->code, "return %s;", t.address[RSD_DESTINATION]);
    rsg_line(w->code, "}");
}

/* Defines `x` for the element of this number, and returns what a store of it has to start with. */
static const char *write_value(rsg_writer *w, const char *number)
{
    const bool may_leave = may_leave_elements(w);
    if (may_leave)
        rsg_line(w->code, "int is_left = 0;");
    rsg_line(w->code, "const %s x = value_of(%s, %s%s);",
             rsg_type_of(rsd_unit_width(w->job->destination->element)), w->passed, number,
             may_leave ? ", &is_left" : "");
    return may_leave ? "if (!is_left) " : "";
}

/* The thread of a byte's first element writes all of it, and keeps a half that is no element's. */
static void write_packed_store(rsg_writer *w, long long count)
{
    rsg_code *code = w->code;
    rsg_line(code, "const index_t address = address_of(n);");
    rsg_line(code, "const int is_high = address %% 2;");
    rsg_line(code, "if (is_high && n > 0 && address_of(n - 1) == address - 1)");
    rsg_line(code, "    return;");
    rsg_line(code,
             "const int is_pair = !is_high && n + 1 < %lld && address_of(n + 1) == address + 1;",
             count);
    rsg_line(code, "u32 byte = %sDESTINATION(u8, address / 2);",
             may_leave_elements(w) ? "" : "is_pair ? 0 : ");
    if (w->request->window->pads_nibble)
        rsg_line(code, "byte &= is_high || is_pair ? 0xFF : 0x0F;");
    rsg_line(code, "for (int i = 0; i <= is_pair; i++) {");
    rsg_line(code, "const int shift = (is_high + i) * 4;");
    rsg_line(code, "%sbyte = (byte & ~(15u << shift)) | (x & 15u) << shift;",
             write_value(w, "n + i"));
    rsg_line(code, "}");
    rsg_line(code, "DESTINATION(u8, address / 2) = (u8)byte;");
}

static int64_t grain_of(int64_t origin, rsd_shape shape, const int64_t *strides)
{
    int64_t grain = rsd_abs(origin);
    for (int i = 0; i < shape.rank; i++)
        grain = shape.extent[i] > 1 ? rsd_gcd(grain, rsd_abs(strides[i])) : grain;
    return grain;
}

/* Whether each unit's address follows the last one's. */
static bool is_dense(const rsg_writer *w)
{
    const rsd_window *window = w->request->window;
    const int64_t width = w->job->destination->element.width;
    int64_t reach = width;
    for (int i = 0; i < window->size.rank; i++) {
        if (window->strides[i] < 0)
            return false;
        reach += window->strides[i] * (window->size.extent[i] - 1);
    }
    return reach == width * rsd_checked_size(w->cx, window->size);
}

int rsg_bytes_of_traced_store(const rsg_writer *w)
{
    const rsd_element element = w->job->destination->element;
    const int bytes = (int)rsd_max(rsd_unit_width(element), RSG_WORD);
    const bool is_aligned = w->request->alignment[RSD_DESTINATION] >= bytes &&
                            w->request->window->origin % (bytes << element.packed) == 0;
    return is_aligned && is_dense(w) && !may_leave_elements(w) ? bytes : 0;
}

/* A block's whole share of a dense destination. Each warp's store is of neighbouring words. */
static void write_words_function(rsg_writer *w, int bytes)
{
    rsg_code *code = w->code;
    const rsd_element element = w->job->destination->element;
    const int bits = element.packed ? 4 : 8 * rsd_unit_width(element);
    const int lanes = 8 * bytes / bits, turns = ELEMENTS_OF_THREAD / lanes;
    const char *type = rsg_type_of(bytes);
    rsg_blank_line(code);
    rsg_line(code, "FUNCTION void write_words(%s, index_t block, u32 thread)", w->declared);
    rsg_line(code, "{");
    rsg_line(code, "const index_t first = block * %d + thread;", turns * RSG_THREADS);
    rsg_line(code, "%s words[%d] = {0};", type, turns);
    rsg_line(code, "#pragma unroll");
    rsg_line(code, "for (u32 i = 0; i < %d; i++) {", turns * lanes);
    rsg_line(code, "const index_t n = (first + i / %d * %d) * %d + i %% %d;", lanes, RSG_THREADS,
             lanes, lanes);
    rsg_line(code, "words[i / %d] |= (%s)(value_of(%s, n)%s) << i %% %d * %d;", lanes, type,
             w->passed, element.packed ? " & 15" : "", lanes, bits);
    rsg_line(code, "}");
    rsg_line(code, "#pragma unroll");
    rsg_line(code, "for (u32 turn = 0; turn < %d; turn++)", turns);
    rsg_line(code, "    DESTINATION(%s, %lld + (first + turn * %d) * %d) = words[turn];", type,
             (long long)w->request->window->origin >> element.packed, RSG_THREADS, bytes);
    rsg_line(code, "}");
}

static void write_element_function(rsg_writer *w, long long count)
{
    rsg_blank_line(w->code);
    rsg_line(w->code, "FUNCTION void write_element(%s, index_t n)", w->declared);
    rsg_line(w->code, "{");
    rsg_line(w->code, "if (n >= %lld)", count);
    rsg_line(w->code, "    return;");
    if (w->job->destination->element.packed)
        write_packed_store(w, count);
    else
        rsg_line(w->code, "%sstore_unit(destination, address_of(n), x);", write_value(w, "n"));
    rsg_line(w->code, "}");
}

rsg_calls rsg_write_trace(rsg_writer *w)
{
    const rsd_window *window = w->request->window;
    const restride_layout *source = w->job->source;
    const long long count = unit_count(w), share = ELEMENTS_OF_THREAD * RSG_THREADS;
    int64_t grain[2];
    grain[RSD_DESTINATION] = grain_of(window->origin, window->size, window->strides);
    grain[RSD_SOURCE] = source ? grain_of(source->origin, source->chain.shape, source->strides) : 0;
    rsg_write_unit_access(w, grain);
    write_value_function(w);
    write_address_function(w);
    write_element_function(w, count);

    /* The blocks that write words come first. In the rest, each thread has one element. */
    const int bytes = rsg_bytes_of_traced_store(w);
    const long long in_words = bytes > 0 ? count / share : 0;
    w->program.blocks = in_words + rsd_ceil_div(count - in_words * share, RSG_THREADS);
    const char *first = rsg_add_number(w->cx, rsd_format(w->cx, "block * %d", RSG_THREADS),
                                       in_words * (share - RSG_THREADS));
    const char *call = rsd_format(w->cx, "write_element(%s, %s + thread);", w->passed, first);
    if (in_words == 0)
        return (rsg_calls){.last = call};
    write_words_function(w, bytes);
    return (rsg_calls){.last = rsd_format(w->cx,
                                          "if (block < %lld)\n        write_words(%s, block, "
                                          "thread);\n    else\n        %s",
                                          in_words, w->passed, call)};
}
