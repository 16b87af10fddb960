#include "gpu/write/ranges.h"

#include "gpu/write/writer.h"

enum {
    MOST_TURNS = 32, /* of a thread, each with one piece */
    LEAST_TURNS = 4, /* of a thread that has a team, so that its loads are under way together */
    LARGEST_TEAM = 32,
    LONG_RUN = 8, /* elements; along these, neighbouring threads can read neighbours */
    RANGE_BYTES = 2 * sizeof(int32_t)
};

/* One launch. It reads values or ranges, and writes ranges or, with one slice, figures. */
typedef struct reduction {
    const rsd_recoder *recoder;
    rsd_groups groups;
    bool reads_values;
    int lanes;             /* the neighbours in a piece, which one load takes */
    int64_t size, slices;  /* of a group; the size counts pieces */
    int team;              /* the threads that share a slice */
    bool slices_are_inner; /* in the teams' order, which is also that of their results */
} reduction;

static reduction reduction_of(const rsd_recoder *recoder, rsd_groups groups, bool reads_values,
                              int alignment)
{
    const int inner = groups.rank - 1, width = rsd_width(recoder->dtype);
    reduction r = {recoder,    groups,    reads_values,
                   .lanes = 1, .team = 1, .slices_are_inner = groups.block[inner] >= LONG_RUN};
    if (reads_values && alignment > width)
        r.lanes =
            (int)rsd_gcd(alignment / width, rsd_gcd(groups.extent[inner], groups.block[inner]));
    r.size = rsd_shape_size((rsd_shape){groups.rank, groups.block}) / r.lanes;
    while (r.slices_are_inner && r.team < LARGEST_TEAM && r.size >= 2 * r.team * LEAST_TURNS)
        r.team *= 2;
    r.slices = rsd_ceil_div(r.size, r.team * MOST_TURNS);
    return r;
}

static int teams_in_block(const reduction *r)
{
    return RSG_THREADS / r->team;
}

/* The ranges that a reduction has written, as groups of their own. */
static rsd_groups groups_after(rsd_context *cx, const reduction *r)
{
    const int inner = r->slices_are_inner ? 1 : 0, outer = 1 - inner;
    rsd_groups groups = {2, RSD_NEW(cx, int64_t, 2), RSD_NEW(cx, int64_t, 2),
                         RSD_NEW(cx, int64_t, 2), .count = r->groups.count};
    groups.extent[inner] = groups.block[inner] = r->slices;
    groups.extent[outer] = groups.counts[outer] = groups.count;
    groups.counts[inner] = groups.block[outer] = 1;
    return groups;
}

/* An index past the end takes the last piece again. That changes no range, and needs no branch. */
static void define_below(rsg_writer *w, const char *name, const char *index, int64_t reach,
                         int64_t end)
{
    const long long last = end - 1;
    rsg_define(w->code, "const index_t", name,
               reach > end ? rsd_format(w->cx, "%s < %lld ? %s : %lld", index, last, index, last)
                           : index);
}

/* Defines `at`, the row-major index of the group's piece `e`. */
static void write_index(rsg_writer *w, const reduction *r)
{
    const rsd_groups *groups = &r->groups;
    const char *sum = "";
    int64_t stride = 1, groups_below = 1, below = 1;
    for (int i = groups->rank - 1; i >= 0; i--) {
        const int lanes = i == groups->rank - 1 ? r->lanes : 1;
        const int64_t block = groups->block[i] / lanes, extent = groups->extent[i] / lanes;
        const char *name = rsd_format(w->cx, "i%d", i), *index = "";
        if (groups->counts[i] > 1)
            index = rsg_add_term(
                w->cx, "",
                rsg_digit_of(w->cx, "group", groups_below, groups->counts[i], groups->count),
                block);
        if (block > 1)
            index = rsg_add_term(w->cx, index, rsg_digit_of(w->cx, "e", below, block, r->size), 1);
        define_below(w, name, rsg_sum(index), groups->counts[i] * block, extent);
        sum = rsg_add_term(w->cx, sum, name, stride);
        stride *= extent;
        groups_below *= groups->counts[i];
        below *= block;
    }
    rsg_define(w->code, "const index_t", "at", sum);
}

static void write_piece_of_values(rsg_writer *w, const reduction *r)
{
    rsg_code *code = w->code;
    const int width = rsd_width(r->recoder->dtype), bytes = r->lanes * width;
    const char *type = rsg_type_of(bytes);
    rsg_line(code, "union { %s whole; i%d lanes[%d]; } piece;", type, 8 * width, r->lanes);
    if (r->lanes > 1)
        rsg_line(code, "piece.whole = SOURCE(%s, at * %d);", type, bytes);
    else
        rsg_line(code, "piece.whole = load_unit(source, at * %d);", bytes);
    rsg_line(code, "for (int lane = 0; lane < %d; lane++)", r->lanes);
    rsg_line(code, "    widen(&low, &high, key_of(piece.lanes[lane]), key_of(piece.lanes[lane]));");
}

static void write_turns(rsg_writer *w, const reduction *r)
{
    rsg_code *code = w->code;
    const long long step = r->slices * r->team, turns = rsd_ceil_div(r->size, step);
    rsg_line(code, "#pragma unroll %d", 2 * LEAST_TURNS);
    rsg_line(code, "for (index_t turn = 0; turn < %lld; turn++) {", turns);
    define_below(
        w, "e",
        rsd_format(w->cx, "turn * %lld + slice * %d + thread %% %d", step, r->team, r->team),
        turns * step, r->size);
    write_index(w, r);
    if (r->reads_values)
        write_piece_of_values(w, r);
    else
        rsg_line(code, "widen(&low, &high, SOURCE(i32, at * %d), SOURCE(i32, at * %d + 4));",
                 RANGE_BYTES, RANGE_BYTES);
    rsg_line(code, "}");
}

static const char *value_of_key(const rsg_writer *w, const char *key)
{
    const char *bits = rsd_format(w->cx, "key_of(low > high ? 0 : %s)", key);
    return rsd_format(
        w->cx, w->job->stage_count > 0 ? "f32_of(stage0((u16)%s))" : "f32_of((u32)%s)", bits);
}

/* The same operations as in kernels/codecs/ranges.h. The rule's numbers are whole. */
static void write_figures(rsg_writer *w, const reduction *r)
{
    static const char *const names[] = {[RSD_GROUP_SCALE] = "fits ? scale : f32_of(0x7FC00000)",
                                        [RSD_GROUP_ZERO_POINT] = "zero",
                                        [RSD_GROUP_MINIMUM] = "minimum",
                                        [RSD_GROUP_MAXIMUM] = "maximum"};
    rsg_code *code = w->code;
    const rsd_scale_rule *rule = &r->recoder->rule;
    const int least = (int)rule->least, largest = (int)rule->largest;
    rsg_line(code, "const f32 minimum = %s;", value_of_key(w, "low"));
    rsg_line(code, "const f32 maximum = %s;", value_of_key(w, "high"));
    rsg_line(code,
             "const f32 below = minimum < 0 ? minimum : 0, above = maximum > 0 ? maximum : 0;");
    if (rule->is_symmetric)
        rsg_line(code, "const f32 step = over(-below > above ? -below : above, %d.0f);", largest);
    else
        rsg_line(code, "const f32 step = over(minus(above, below), %d.0f);", largest - least);
    rsg_line(code, "const int fits = is_finite(minimum) && is_finite(maximum) && is_finite(step);");
    rsg_line(code, "const f32 scale = fits && step > 0 ? step : 1;");
    if (rule->is_symmetric) {
        rsg_line(code, "const f32 zero = 0;");
    } else {
        rsg_line(code, "const f32 point = fits ? minus(%d.0f, over(below, scale)) : 0;", least);
        rsg_line(
            code,
            "const f32 zero = plus(nearest_whole(point < %d ? %d : point > %d ? %d : point), 0);",
            least, least, largest, largest);
    }
    for (int figure = 0; figure < RSD_GROUP_FIGURES; figure++)
        rsg_line(code, "DESTINATION(f32, %lld + group * 4) = %s;",
                 (long long)figure * rsg_figure_bytes(r->recoder), names[figure]);
}

static void write_helpers(rsg_writer *w, const reduction *r)
{
    if (w->job->stage_count == 0)
        rsg_verbatim(w->code, w->dialect->operations);
    rsg_write_unit_access(w, (const int64_t[]){0, 0});
    rsg_blank_line(w->code);
    rsg_line(w->code,
             "/* Keys have the order of their values. This also turns a key back into bits. */");
    rsg_line(w->code, "FUNCTION i32 key_of(i32 bits) { return bits < 0 ? bits ^ 0x%X : bits; }",
             r->recoder->dtype == RESTRIDE_F32 ? INT32_MAX : INT16_MAX);
    rsg_line(
        w->code,
        "FUNCTION int is_finite(f32 x) { return (bits_of_f32(x) & 0x7FFFFFFF) < 0x7F800000; }");
    rsg_line(w->code, "FUNCTION void widen(i32 *low, i32 *high, i32 lowest, i32 highest)");
    rsg_line(w->code, "{");
    rsg_line(w->code, "*low = lowest < *low ? lowest : *low;");
    rsg_line(w->code, "*high = highest > *high ? highest : *high;");
    rsg_line(w->code, "}");
    /* A row has a spare place, so that a team's members lie in different banks. */
    rsg_line(w->code, "#define RANGE(team, member) ((%si32 *)tile + 2 * ((member) * %d + (team)))",
             w->dialect->local, teams_in_block(r) + 1);
}

/* Opens a function for the slice of the block's team with that `number`, unless there is none. */
static void start_slice_function(rsg_writer *w, const reduction *r, const char *name,
                                 const char *number)
{
    rsg_code *code = w->code;
    const long long count = r->groups.count, all = count * r->slices;
    rsg_blank_line(code);
    rsg_line(code, "FUNCTION void %s(%s, %suint4 *tile, index_t block, u32 thread)", name,
             w->declared, w->dialect->local);
    rsg_line(code, "{");
    rsg_line(code, "const u32 team = %s;", number);
    rsg_line(code, "const index_t n = block * %d + team;", teams_in_block(r));
    rsg_line(code, "if (team >= %d || n >= %lld)", teams_in_block(r), all);
    rsg_line(code, "    return;");
    rsg_define(code, "const index_t", "group",
               rsg_digit_of(w->cx, "n", r->slices_are_inner ? r->slices : 1, count, all));
    rsg_define(code, "const index_t", "slice",
               rsg_digit_of(w->cx, "n", r->slices_are_inner ? 1 : count, r->slices, all));
    rsg_line(code, "i32 low = 0x7FFFFFFF, high = -0x7FFFFFFF - 1;");
}

/* Each thread leaves the range of its own pieces in shared memory. */
static void write_reading(rsg_writer *w, const reduction *r)
{
    start_slice_function(w, r, "read_pieces", rsd_format(w->cx, "thread / %d", r->team));
    if (r->recoder->input.bytes > 0)
        write_turns(w, r);
    rsg_line(w->code, "RANGE(team, thread %% %d)[0] = low;", r->team);
    rsg_line(w->code, "RANGE(team, thread %% %d)[1] = high;", r->team);
    rsg_line(w->code, "}");
}

/* Then one thread for each team merges those. */
static void write_merging(rsg_writer *w, const reduction *r)
{
    rsg_code *code = w->code;
    start_slice_function(w, r, "merge_team", "thread");
    rsg_line(code, "for (u32 member = 0; member < %d; member++)", r->team);
    rsg_line(code, "    widen(&low, &high, RANGE(team, member)[0], RANGE(team, member)[1]);");
    if (r->slices > 1) {
        rsg_line(code, "DESTINATION(i32, n * %d) = low;", RANGE_BYTES);
        rsg_line(code, "DESTINATION(i32, n * %d + 4) = high;", RANGE_BYTES);
    } else {
        write_figures(w, r);
    }
    rsg_line(code, "}");
}

static rsg_program write_reduction(rsd_context *cx, const rsg_request *request, const reduction *r)
{
    rsg_writer w = rsg_new_writer(cx, request);
    w.wide = rsd_max(r->recoder->input.bytes, RSD_GROUP_FIGURES * rsg_figure_bytes(r->recoder)) >
             INT32_MAX / 2;
    w.program.needs |= RSG_NEEDS_SUBNORMALS | RSG_NEEDS_DIVISION;
    w.program.blocks = rsd_ceil_div(r->groups.count * r->slices, teams_in_block(r));
    rsg_start_kernel(&w);
    write_helpers(&w, r);
    write_reading(&w, r);
    write_merging(&w, r);
    const char *arguments = rsd_format(cx, "(%s, tile, block, thread);", w.passed);
    return rsg_finish_kernel(&w, (rsg_calls){(int64_t)(RSG_THREADS + r->team) * RANGE_BYTES,
                                             rsg_join(cx, "read_pieces", "", arguments),
                                             rsg_join(cx, "merge_team", "", arguments)});
}

/* The writer takes its widths and its conversions from a job. */
static const rsd_job *widening_job(rsd_context *cx, restride_dtype dtype)
{
    rsd_job *job = rsg_moving_job(cx, sizeof(float));
    job->stages = RSD_ZEROS(cx, rsd_stage, 1);
    *job->stages = (rsd_stage){RSD_STAGE_CAST, dtype, RESTRIDE_F32,
                               .routine = rsd_cast_routine(cx, dtype, RESTRIDE_F32, false)};
    job->stage_count = dtype == RESTRIDE_F32 ? 0 : 1;
    return job;
}

void rsg_add_ranges(rsd_context *cx, const rsg_request *common, const rsg_measurement *measurement,
                    rsg_route *route)
{
    const rsd_recoder *recoder = measurement->recoder;
    const rsg_end figures = {{.kind = RSG_WORKSPACE}, measurement->figures_at};
    rsg_end from =
        recoder->input.bytes > 0 ? measurement->input : (rsg_end){.buffer.kind = RSG_NO_BUFFER};
    rsd_groups groups = recoder->groups;
    for (bool reads_values = true; groups.count > 0; reads_values = false) {
        rsg_request request = *common;
        request.job = widening_job(cx, recoder->dtype);
        rsg_set_end(&request, RSD_SOURCE, from);
        const reduction r =
            reduction_of(recoder, groups, reads_values, request.alignment[RSD_SOURCE]);
        const int64_t ranges = rsd_product(cx, groups.count * r.slices, RANGE_BYTES);
        const rsg_end to = r.slices > 1 ? rsg_take_workspace(cx, route, ranges) : figures;
        rsg_set_end(&request, RSD_DESTINATION, to);
        rsg_add_launch(cx, route, write_reduction(cx, &request, &r));
        if (r.slices == 1)
            return;
        from = to;
        groups = groups_after(cx, &r);
    }
}
