#include "gpu/write/places.h"

static const char *axis_name(const rsg_box_writer *b, char letter, int axis)
{
    return rsd_format(b->cx, "%c%d", letter, axis);
}

static const char *operand_name(const rsg_box_writer *b, int operand)
{
    return operand == RSD_SOURCE        ? "from"
           : operand == RSD_DESTINATION ? "to"
                                        : axis_name(b, 'p', operand);
}

void rsg_write_origin(const rsg_box_writer *b)
{
    const rsg_tiling *t = b->t;
    int64_t below = 1;
    for (int i = 0; i < t->axis_count; i++) {
        int64_t tiles = rsd_ceil_div(t->axes[i].count, t->axes[i].tile);
        const char *digit = rsg_digit_of(b->cx, "block", below, tiles, t->blocks);
        if (tiles > 1)
            rsg_define(b->code, "const index_t", axis_name(b, 'o', i),
                       rsg_add_term(b->cx, "", digit, t->axes[i].tile));
        below *= tiles;
    }
    for (int s = 0; s < b->w->job->map.operand_count; s++) {
        const char *sum = rsg_add_number(b->cx, "", t->box->start[s]);
        for (int i = 0; i < t->axis_count; i++) {
            if (t->axes[i].tile < t->axes[i].count)
                sum = rsg_add_term(b->cx, sum, axis_name(b, 'o', i), t->axes[i].stride[s]);
        }
        rsg_define(b->code, "const index_t", operand_name(b, s), rsg_sum(sum));
    }
}

/* `position` is a multiple of `unit`, which is a product of the first digits' extents. */
static rsg_indices write_indices(const rsg_box_writer *b, const rsg_walk *walk, char letter,
                                 const char *position, int unit)
{
    rsg_indices at;
    for (int axis = 0; axis < b->t->axis_count; axis++) {
        const char *sum = "";
        for (int i = 0, below = 1; i < walk->digit_count; below *= walk->digits[i++].extent) {
            rsg_digit d = walk->digits[i];
            if (d.axis == axis && below >= unit)
                sum = rsg_add_term(b->cx, sum,
                                   rsg_digit_of(b->cx, position, below, d.extent, walk->size),
                                   d.scale);
        }
        at.of[axis] = *sum ? axis_name(b, letter, axis) : "";
        if (*sum)
            rsg_define(b->code, "const index_t", at.of[axis], sum);
    }
    return at;
}

/* It reads no index of a take, so it is safe for a thread that lies beyond the box. */
static const char *strided_address(const rsg_box_writer *b, const rsg_indices *at, int operand)
{
    const char *sum = operand_name(b, operand);
    for (int i = 0; i < b->t->axis_count; i++) {
        if (*at->of[i])
            sum = rsg_add_term(b->cx, sum, at->of[i], b->t->axes[i].stride[operand]);
    }
    return sum;
}

const char *rsg_address_of(const rsg_box_writer *b, const rsg_indices *at, int operand)
{
    const char *sum = strided_address(b, at, operand);
    const rsd_indirection *take = b->t->box->indirection;
    if (!take || operand != RSD_SOURCE)
        return sum;
    const char *index =
        rsg_read_index(b->w, take->operand, rsg_address_of(b, at, take->operand), take->extent);
    return rsg_add_term(b->cx, rsg_add_number(b->cx, sum, take->ranges->start[RSD_SOURCE]), index,
                        take->ranges->loops->stride[RSD_SOURCE]);
}

int rsg_turns_of(const rsg_walk *walk)
{
    return (int)rsd_ceil_div(rsg_place_count(walk), RSG_THREADS * walk->lanes);
}

static bool has_idle_threads(const rsg_walk *walk)
{
    return rsg_place_count(walk) < rsg_turns_of(walk) * RSG_THREADS * walk->lanes;
}

void rsg_open_loop(const rsg_box_writer *b, const char *name, int count)
{
    if (count > 1)
        rsg_line(b->code, "#pragma unroll");
    rsg_line(b->code, "for (u32 %s = 0; %s < %d; %s++) {", name, name, count, name);
}

/* Defines `first`, the number of the element that a thread's vector starts with. */
static void write_first(const rsg_box_writer *b, const rsg_walk *walk)
{
    const char *place = rsd_format(b->cx, "turn * %d + thread", RSG_THREADS);
    if (walk->lanes > 1)
        place = rsd_format(b->cx, "(%s) * %d", place, walk->lanes);
    if (walk->places == walk->run) {
        rsg_define(b->code, "const u32", "first", place);
        return;
    }
    rsg_define(b->code, "const u32", "place", place);
    rsg_define(b->code, "const u32", "run",
               rsd_format(b->cx, "place / %d * %d", walk->places, walk->run));
    rsg_define(b->code, "const u32", "step", rsd_format(b->cx, "place %% %d", walk->places));
    rsg_define(b->code, "const u32", "first", "run + step");
}

/* The digits from `first` to before `end`, as a walk of their own. */
static rsg_walk part_of(const rsg_walk *walk, int first, int end)
{
    rsg_walk part = {.size = 1};
    for (int i = first; i < end; i++) {
        part.digits[part.digit_count++] = walk->digits[i];
        part.size *= walk->digits[i].extent;
    }
    return part;
}

/* `at`, with the indices of the element that lies so far `along` its row. */
static rsg_indices write_indices_in_row(const rsg_box_writer *b, const rsg_walk *walk, char letter,
                                        const char *along, rsg_indices at)
{
    const rsg_walk row = part_of(walk, 0, walk->row_digits);
    const rsg_indices in_row = write_indices(b, &row, letter, along, 1);
    for (int i = 0; i < row.digit_count; i++)
        at.of[row.digits[i].axis] = in_row.of[row.digits[i].axis];
    return at;
}

static const char *length_of_row(const rsg_box_writer *b, const rsg_walk *walk)
{
    const int last = walk->digits[walk->row_digits - 1].axis;
    const rsg_axis *axis = &b->t->axes[last];
    const long long left = axis->count % axis->tile;
    return left == 0 ? rsd_format(b->cx, "%d", walk->run)
                     : rsd_format(b->cx, "o%d == %lld ? %lld : %d", last, axis->count - left,
                                  walk->run / axis->tile * left, walk->run);
}

/*
 * The indices for a walk that shifts, or for its ends. A row has `head` elements before its first
 * aligned address, then whole vectors, and then the rest. Sets the condition under which a thread
 * has nothing to take.
 */
static rsg_indices write_place_in_row(const rsg_box_writer *b, const rsg_walk *walk,
                                      const char **beyond)
{
    const int lanes = walk->shifts ? walk->lanes : walk->ends_of;
    const int threads = walk->places / walk->lanes; /* that share a row */
    const rsg_walk rows = part_of(walk, walk->row_digits, walk->digit_count);
    /* Where each turn takes whole rows, the compiler is shown that the step never changes. */
    const bool is_regular = RSG_THREADS % threads == 0;
    const char *place =
        is_regular ? "thread" : rsd_format(b->cx, "(turn * %d + thread)", RSG_THREADS);
    rsg_define(b->code, "const u32", "row",
               rsg_add_term(b->cx, rsd_format(b->cx, "%s / %d", place, threads), "turn",
                            is_regular ? RSG_THREADS / threads : 0));
    rsg_define(b->code, "const u32", "step",
               rsg_add_term(b->cx, "", rsd_format(b->cx, "%s %% %d", place, threads), walk->lanes));
    const rsg_indices start = write_indices(b, &rows, 'i', "row", 1);
    rsg_define(b->code, "const u32", "head",
               rsd_format(b->cx, "(0 - (u32)(%s)) / %d %% %d",
                          strided_address(b, &start, walk->side), b->t->width[walk->side], lanes));
    rsg_define(b->code, "const u32", "length", length_of_row(b, walk));
    if (walk->shifts) {
        rsg_define(b->code, "const u32", "along", "head + step");
    } else {
        /* The first places count back from the head's end, and the others on from the vectors'. */
        rsg_define(
            b->code, "const u32", "in_vectors",
            rsd_format(b->cx, "length > head ? (length - head) / %d * %d : 0", lanes, lanes));
        rsg_define(
            b->code, "const u32", "along",
            rsd_format(b->cx, "head + step - %d + (step < %d ? 0 : in_vectors)", lanes, lanes));
    }
    *beyond = rsd_format(b->cx, "%s >= length", rsg_add_number(b->cx, "along", walk->lanes - 1));
    if (has_idle_threads(walk))
        *beyond = rsg_join(b->cx, *beyond, " || ", rsd_format(b->cx, "row >= %d", rows.size));
    return write_indices_in_row(b, walk, 'i', "along", start);
}

/* The same for any other walk. */
static rsg_indices write_place_in_tile(const rsg_box_writer *b, const rsg_walk *walk,
                                       const char **beyond)
{
    write_first(b, walk);
    *beyond = walk->places > walk->run ? rsd_format(b->cx, "step >= %d", walk->run) : "";
    if (walk->size % walk->run != 0 || has_idle_threads(walk))
        *beyond = rsg_join(b->cx, *beyond, " || ", rsd_format(b->cx, "first >= %d", walk->size));
    return write_indices(b, walk, 'i', "first", 1);
}

rsg_indices rsg_open_turns(const rsg_box_writer *b, const rsg_walk *walk)
{
    const rsg_tiling *t = b->t;
    const bool by_rows = walk->row_digits > 0;
    const char *beyond;
    rsg_open_loop(b, "turn", rsg_turns_of(walk));
    rsg_indices at = (by_rows ? write_place_in_row : write_place_in_tile)(b, walk, &beyond);
    for (int i = 0; i < t->axis_count; i++) {
        if (t->axes[i].count % t->axes[i].tile != 0 &&
            !(by_rows && i == walk->digits[walk->row_digits - 1].axis))
            beyond = rsg_join(
                b->cx, beyond, " || ",
                rsd_format(b->cx, "o%d + %s >= %lld", i, at.of[i], (long long)t->axes[i].count));
    }
    if (*beyond) {
        rsg_line(b->code, "if (%s)", beyond);
        rsg_line(b->code, "    continue;");
    }
    return at;
}

rsg_indices rsg_write_lane_indices(const rsg_box_writer *b, const rsg_walk *walk, rsg_indices at)
{
    if (walk->lanes == 1)
        return at;
    if (walk->shifts)
        return write_indices_in_row(b, walk, 'j', "(along + lane)", at);
    rsg_digit inner = walk->digits[0];
    if (inner.extent % walk->lanes != 0)
        return write_indices(b, walk, 'j', "(first + lane)", 1);
    const char *name = axis_name(b, 'j', inner.axis);
    rsg_define(b->code, "const index_t", name, rsg_join(b->cx, at.of[inner.axis], " + ", "lane"));
    at.of[inner.axis] = name;
    return at;
}
