#include "gpu/write/resampling.h"

#include "gpu/write/pixels.h"
#include "gpu/write/taps.h"

enum {
    ROWS_OF_THREAD = 4, /* they share the horizontal taps, and their loads are under way together */
    MOST_UNROLLED_TAPS = 16 /* of a pixel */
};

/*
 * One axis of an arithmetic, as in kernels/portable/pictures.c. The expressions are of the `sum`,
 * the bits of a `value`, and the `word` of its weight. The other names are of the header's words.
 */
typedef struct weighing {
    const char *type, *start, *step; /* of the sum */
    const char *result_type, *result;
    bool has_two_taps; /* even where they lie on one pixel */
} weighing;

static const char add_integer[] = "sum + (i32)value * (i32)word";
static const char add_byte[] = "plus(sum, times((f32)value, f32_of(word)))";
static const char add_float[] = "plus(sum, times(f32_of(value), f32_of(word)))";

static const weighing integers = {"i32", "(1 << shift) / 2",           add_integer,
                                  "u8",  "clip_to_byte(sum >> shift)", false},
                      truncated_columns = {"i32", "0", add_integer, "i32", "sum >> 4", false},
                      truncated_rows = {"i32",
                                        "2",
                                        "sum + (value * (i32)word >> 16)",
                                        "u8",
                                        "clip_to_byte(sum >> 2)",
                                        true},
                      exact_columns = {"i32", "0", add_integer, "i32", "sum", false},
                      exact_rows = {"i32", "0x8000", add_integer, "u8", "(u8)(sum >> 16)", false},
                      bytes_to_floats = {"f32", "0", add_byte, "u32", "bits_of_f32(sum)", false},
                      floats_to_bytes = {"f32", "0", add_float, "u8", "round_to_byte(sum)", false},
                      block_rows = {"u64",
                                    "0",
                                    "sum + (u64)f32_of(value)",
                                    "u8",
                                    "round_to_byte(times((f32)sum, f32_of(scale)))",
                                    false};

/* These start at -0 in a crop that only picks pixels, since adding to that changes no value. */
static const weighing floats = {"f32", "f32_of(sign)", add_float, "u32", "bits_of_f32(sum)", false},
                      doubles = {
                          "f64", "f64_of((u64)sign << 32)", "sum + f64_of(value) * f64_of(word)",
                          "u64", "bits_of_f64(sum)",        false};

/* By arithmetic, and then by RSD_Y and RSD_X. */
static const weighing *const weighings[RSD_ARITHMETIC_COUNT][2] = {
    [RSD_WORD_WEIGHTS] = {&integers, &integers},
    [RSD_DOUBLE_WORD_WEIGHTS] = {&integers, &integers},
    [RSD_TRUNCATED_PAIRS] = {&truncated_rows, &truncated_columns},
    [RSD_EXACT_PAIRS] = {&exact_rows, &exact_columns},
    [RSD_FLOAT_WEIGHTS] = {&floats_to_bytes, &bytes_to_floats},
    [RSD_BLOCK_SUMS] = {&block_rows, &bytes_to_floats},
    [RSD_F32_VALUES] = {&floats, &floats},
    [RSD_F64_VALUES] = {&doubles, &doubles}};

/* One launch. */
typedef struct pass {
    const rsd_resampler *resampler;
    const rsg_taps *taps;
    bool has_taps[2]; /* by axis; without, it keeps the source's rows or columns */
    rsg_rows rows;
    rsg_patch patch;
} pass;

/* Pixels of the bytes' kernels have four bytes, of which fewer may count. */
static bool has_byte_pixels(const rsd_resampler *r)
{
    return rsd_filters_bytes(r) || r->frame;
}

/* A thread has a whole pixel if that is a few units, and else one unit. */
static rsg_lanes lanes_of(const rsd_resampler *r, const rsg_taps *taps)
{
    if (has_byte_pixels(r))
        return (rsg_lanes){1, r->frame ? 3 : (int)r->used_bytes, 1};
    const int width = taps->arithmetics != 0 ? rsd_width(r->dtype)
                                             : (int)rsd_gcd(r->pixel_bytes, sizeof(uint64_t));
    const int64_t units = r->pixel_bytes / width;
    return units <= RSD_PIXEL_BYTES ? (rsg_lanes){width, (int)units, 1}
                                    : (rsg_lanes){width, 1, units};
}

static void write_helpers(rsg_writer *w, const pass *p, int64_t first_word)
{
    rsg_code *code = w->code;
    const rsg_taps *taps = p->taps;
    rsg_blank_line(code);
    if (taps->words)
        rsg_line(code, "#define TABLE(i) parameters[%lld + (i)]", (long long)first_word);
    else
        rsg_line(code, "#define TABLE(i) ((%sconst u32 *)(workspace + %lld))[table + (i)]",
                 w->dialect->global, (long long)taps->workspace_at);
    rsg_verbatim(code, w->dialect->operations);
    rsg_line(code, "FUNCTION u8 clip_to_byte(i32 x) { return x < 0 ? 0 : x > 255 ? 255 : x; }");
    rsg_line(code,
             "FUNCTION u8 round_to_byte(f32 x) { return clip_to_byte((i32)nearest_whole(x)); }");
}

/* A function of the kernel that gives the lanes of a pixel. */
typedef struct function {
    const char *name, *type;
} function;

static const char *header_of(const rsg_writer *w, const pass *p, int axis, int word)
{
    return rsd_format(w->cx, "TABLE(%lld)", (long long)p->taps->part_at[axis] + word);
}

static const char *entry_of(const rsg_writer *w, const pass *p, int axis, int list,
                            const char *more)
{
    return rsd_format(w->cx, "TABLE(%lld + %c%s)",
                      (long long)rsg_list_at(p->taps, p->resampler, axis, list), "yx"[axis], more);
}

/* Gets the input's pixel that has this index on the axis. */
static void write_call(rsg_writer *w, function input, int axis, const char *index, const char *to)
{
    rsg_line(w->code, "%s(%s, table, top, %s, %s, %s);", input.name, w->passed,
             axis == RSD_Y ? index : "y", axis == RSD_X ? index : "x", to);
}

static function write_picking(rsg_writer *w, const pass *p, int axis, function input)
{
    const function made = {axis == RSD_Y ? "pick_row" : "pick_column", input.type};
    rsg_start_pixel_function(w, made.name, made.type);
    write_call(w, input, axis, entry_of(w, p, axis, RSG_FIRST_TAPS, ""), "out");
    rsg_line(w->code, "}");
    return made;
}

static void write_weight(rsg_writer *w, const pass *p, int axis, rsd_arithmetic arithmetic)
{
    const bool is_wide = arithmetic == RSD_F64_VALUES;
    const char *tap =
        rsd_format(w->cx, " + k * %lld", (long long)p->resampler->to[axis] << is_wide);
    const char *low = entry_of(w, p, axis, RSG_WEIGHTS, tap);
    const char *high = entry_of(w, p, axis, RSG_WEIGHTS + 1, tap);
    rsg_define(w->code, is_wide ? "const u64" : "const u32", "word",
               is_wide ? rsd_format(w->cx, "%s | (u64)%s << 32", low, high) : low);
}

static bool unrolls_taps(const pass *p)
{
    int64_t taps = 1;
    for (int axis = 0; axis < 2; axis++)
        taps *= p->has_taps[axis] ? p->taps->width[axis] : 1;
    return taps <= MOST_UNROLLED_TAPS;
}

static function write_weighing(rsg_writer *w, const pass *p, int axis, rsd_arithmetic arithmetic,
                               function input)
{
    rsg_code *code = w->code;
    const weighing *rule = weighings[arithmetic][axis];
    const int lanes = lanes_of(p->resampler, p->taps).count;
    const function made = {
        rsd_format(w->cx, "%s%d", axis == RSD_Y ? "vertical" : "horizontal", (int)arithmetic),
        rule->result_type};
    rsg_start_pixel_function(w, made.name, made.type);
    rsg_define(code, "const u32", "shift", header_of(w, p, axis, RSG_TAPS_SHIFT));
    rsg_define(code, "const u32", "scale", header_of(w, p, axis, RSG_TAPS_SCALE));
    rsg_define(code, "const u32", "sign",
               rsg_join(w->cx, header_of(w, p, RSD_Y, RSG_TAPS_SIGN), " & ",
                        header_of(w, p, RSD_X, RSG_TAPS_SIGN)));
    rsg_line(code, "const index_t first = %s;", entry_of(w, p, axis, RSG_FIRST_TAPS, ""));
    rsg_line(code, "const index_t count = %s;", entry_of(w, p, axis, RSG_TAP_COUNTS, ""));
    rsg_line(code, "%s sums[%d];", rule->type, lanes);
    rsg_line(code, "for (int lane = 0; lane < %d; lane++)", lanes);
    rsg_line(code, "    sums[lane] = %s;", rule->start);
    /* In a loop of a fixed length, the taps that a pixel lacks lie on its last one. */
    const bool is_fixed = rule->has_two_taps || unrolls_taps(p);
    if (is_fixed) {
        rsg_line(code, "#pragma unroll");
        rsg_line(code, "for (index_t k = 0; k < %lld; k++) {",
                 rule->has_two_taps ? 2 : (long long)p->taps->width[axis]);
    } else {
        rsg_line(code, "for (index_t k = 0; k < count; k++) {");
    }
    rsg_line(code, "%s values[%d];", input.type, lanes);
    write_call(w, input, axis,
               is_fixed ? "first + (k == 0 || k < count ? k : count - 1)" : "first + k", "values");
    write_weight(w, p, axis, arithmetic);
    rsg_line(code, "for (int lane = 0; lane < %d; lane++) {", lanes);
    rsg_line(code, "const %s sum = sums[lane];", rule->type);
    rsg_line(code, "const %s value = values[lane];", input.type);
    rsg_line(code, "sums[lane] = %s;",
             is_fixed && !rule->has_two_taps ? rsd_format(w->cx, "k < count ? %s : sum", rule->step)
                                             : rule->step);
    rsg_line(code, "}");
    rsg_line(code, "}");
    rsg_line(code, "for (int lane = 0; lane < %d; lane++) {", lanes);
    rsg_line(code, "const %s sum = sums[lane];", rule->type);
    rsg_line(code, "out[lane] = %s;", rule->result);
    rsg_line(code, "}");
    rsg_line(code, "}");
    return made;
}

/* Writes the functions of both axes, and returns the last. Without arithmetics they only pick. */
static const char *write_axes(rsg_writer *w, const pass *p, rsd_arithmetic arithmetic)
{
    function last = {"read_pixel", rsg_type_of(lanes_of(p->resampler, p->taps).width)};
    for (int axis = RSD_X; axis >= RSD_Y; axis--) {
        if (p->has_taps[axis])
            last = p->taps->arithmetics != 0 ? write_weighing(w, p, axis, arithmetic, last)
                                             : write_picking(w, p, axis, last);
    }
    return last.name;
}

/* Returns the statement that makes a `row`'s pixel. Crops may differ in their arithmetic. */
static const char *write_arithmetics(rsg_writer *w, const pass *p)
{
    const char *arguments = rsd_format(w->cx, "(%s, table, top, y, x, pixels[row]);", w->passed);
    if (p->taps->arithmetics == 0)
        return rsg_join(w->cx, write_axes(w, p, RSD_ARITHMETIC_COUNT), "", arguments);
    const char *statement = NULL;
    for (int i = 0; i < RSD_ARITHMETIC_COUNT; i++) {
        if (!rsg_may_use(p->taps, (rsd_arithmetic)i))
            continue;
        const char *call = rsg_join(w->cx, write_axes(w, p, (rsd_arithmetic)i), "", arguments);
        statement = !statement ? call
                               : rsd_format(w->cx, "if (TABLE(%d) == %d) %s\n        else %s",
                                            RSG_TAPS_ARITHMETIC, i, call, statement);
    }
    return statement;
}

static int64_t count_pixels(rsd_context *cx, rsg_patch patch)
{
    return rsd_checked_size(cx, (rsd_shape){RSD_PLACE_OPERANDS, patch.count});
}

static void write_store(rsg_writer *w, const rsd_resampler *r, rsg_lanes lanes)
{
    if (!has_byte_pixels(r)) {
        rsg_line(w->code, "for (int lane = 0; lane < %d; lane++)", lanes.count);
        rsg_line(w->code, "    DESTINATION(%s, (at * %d + lane) * %d) = pixels[row][lane];",
                 rsg_type_of(lanes.width), lanes.count, lanes.width);
        return;
    }
    const char *word = "pixels[row][0]";
    for (int lane = 1; lane < lanes.count; lane++)
        word = rsd_format(w->cx, "%s | (u32)pixels[row][%d] << %d", word, lane, 8 * lane);
    rsg_line(w->code, "DESTINATION(u32, at * %d) = %s;", RSD_PIXEL_BYTES, word);
}

/* A thread takes one column of a band of rows, or one unit of each pixel there. */
typedef struct bands {
    int64_t rows, in_image, across, threads;
} bands;

static bands bands_of(const pass *p)
{
    const int64_t *count = p->patch.count;
    bands b = {rsd_min(ROWS_OF_THREAD, count[RSD_ROW]),
               .across = count[RSD_COLUMN] * lanes_of(p->resampler, p->taps).threads};
    b.in_image = rsd_ceil_div(count[RSD_ROW], b.rows);
    b.threads = count[RSD_IMAGE] * b.in_image * b.across;
    return b;
}

/* Defines `y`, and `at` for its place in the patch. A short band takes its last row again. */
static void open_rows(rsg_writer *w, const pass *p, bands b)
{
    rsd_context *cx = w->cx;
    const long long last = p->patch.count[RSD_ROW] - 1;
    rsg_line(w->code, "#pragma unroll");
    rsg_line(w->code, "for (index_t row = 0; row < %lld; row++) {", (long long)b.rows);
    rsg_define(w->code, "const index_t", "down",
               b.in_image * b.rows > last + 1
                   ? rsd_format(cx, "band + row < %lld ? band + row : %lld", last, last)
                   : "band + row");
    rsg_define(w->code, "const index_t", "y", rsg_add_number(cx, "down", p->patch.first[RSD_ROW]));
    rsg_define(
        w->code, "const index_t", "at",
        rsd_format(cx, "(nth * %lld + down) * %lld + across", last + 1, (long long)b.across));
}

static void write_origin(rsg_writer *w, const pass *p, bands b)
{
    rsd_context *cx = w->cx;
    rsg_code *code = w->code;
    const rsd_resampler *r = p->resampler;
    const int64_t *first = p->patch.first, *count = p->patch.count;
    const rsg_lanes lanes = lanes_of(r, p->taps);
    rsg_define(code, "const index_t", "across", rsg_digit_of(cx, "n", 1, b.across, b.threads));
    rsg_define(
        code, "const index_t", "band",
        rsg_add_term(cx, "", rsg_digit_of(cx, "n", b.across, b.in_image, b.threads), b.rows));
    rsg_define(code, "const index_t", "nth",
               rsg_digit_of(cx, "n", b.across * b.in_image, count[RSD_IMAGE], b.threads));
    rsg_define(code, "const index_t", "image", rsg_add_number(cx, "nth", first[RSD_IMAGE]));
    rsg_define(
        code, "const index_t", "x",
        rsg_add_number(cx, rsg_digit_of(cx, "across", lanes.threads, count[RSD_COLUMN], b.across),
                       first[RSD_COLUMN]));
    const char *crop = rsd_format(cx, "image / %lld", (long long)r->images);
    rsg_define(code, "const index_t", "table",
               r->crops ? rsg_add_term(cx, "", crop, p->taps->size) : "0");
    const char *top = rsg_top_of_image(cx, &p->rows, rsg_image_count(r));
    if (lanes.threads > 1)
        top = rsg_add_term(cx, top, rsg_digit_of(cx, "across", 1, lanes.threads, b.across),
                           lanes.width);
    rsg_define(code, "const index_t", "top", rsg_sum(top));
}

static void write_thread(rsg_writer *w, const pass *p, const char *statement)
{
    rsg_code *code = w->code;
    const rsg_lanes lanes = lanes_of(p->resampler, p->taps);
    const bands b = bands_of(p);
    rsg_blank_line(code);
    rsg_line(code, "FUNCTION void resample(%s, index_t n)", w->declared);
    rsg_line(code, "{");
    rsg_line(code, "if (n >= %lld)", (long long)b.threads);
    rsg_line(code, "    return;");
    write_origin(w, p, b);
    rsg_line(code, "%s pixels[%lld][%d];", rsg_type_of(lanes.width), (long long)b.rows,
             lanes.count);
    open_rows(w, p, b);
    rsg_line(code, "%s", statement);
    rsg_line(code, "}");
    open_rows(w, p, b);
    write_store(w, p->resampler, lanes);
    rsg_line(code, "}");
    rsg_line(code, "}");
}

static unsigned needs_of(const rsg_taps *taps)
{
    if (rsg_may_use(taps, RSD_F64_VALUES))
        return RSG_NEEDS_F64;
    return rsg_may_use(taps, RSD_F32_VALUES) ? RSG_NEEDS_SUBNORMALS : 0;
}

/* Returns where the pass's patch lies. */
static rsg_end add_pass(rsd_context *cx, const rsg_request *common, const pass *p, rsg_route *route)
{
    const rsg_taps *taps = p->taps;
    const rsg_lanes lanes = lanes_of(p->resampler, taps);
    const int64_t pixels = count_pixels(cx, p->patch);
    const rsg_end made =
        rsg_take_workspace(cx, route, rsd_product(cx, pixels, p->resampler->pixel_bytes));
    rsg_request request = *common;
    request.job = rsg_moving_job(cx, lanes.width);
    rsg_set_end(&request, RSD_SOURCE, p->rows.end);
    rsg_set_end(&request, RSD_DESTINATION, made);

    rsg_writer w = rsg_new_writer(cx, &request);
    const rsg_planes planes = rsg_take_planes(&w, &p->rows);
    const int64_t first_word = w.program.parameter_count;
    if (!taps->words)
        (void)rsg_take_argument(&w, (rsg_argument){.kind = RSG_WORKSPACE});
    else if (p->has_taps[RSD_Y] || p->has_taps[RSD_X])
        memcpy(rsg_add_parameters(&w, taps->size), taps->words,
               (size_t)taps->size * sizeof *taps->words);
    w.wide = rsd_max(rsd_max(route->workspace_size, p->rows.reach), w.program.parameter_count) >
             INT32_MAX;
    w.program.needs |= needs_of(taps);
    w.program.blocks = rsd_ceil_div(bands_of(p).threads, RSG_THREADS);
    rsg_start_kernel(&w);
    write_helpers(&w, p, first_word);
    rsg_write_pixel_reader(&w, &p->rows, &planes, lanes);
    write_thread(&w, p, write_arithmetics(&w, p));
    const char *call = rsd_format(cx, "resample(%s, block * %d + thread);", w.passed, RSG_THREADS);
    rsg_add_launch(cx, route, rsg_finish_kernel(&w, (rsg_calls){.last = call}));
    return made;
}

/* The source's rows that the vertical taps of a pass read, with that pass's images and columns. */
static rsg_patch patch_under(const pass *p)
{
    const uint32_t *words = p->taps->words;
    const uint32_t *firsts = words + rsg_list_at(p->taps, p->resampler, RSD_Y, RSG_FIRST_TAPS);
    const uint32_t *counts = words + rsg_list_at(p->taps, p->resampler, RSD_Y, RSG_TAP_COUNTS);
    rsg_patch under = p->patch;
    int64_t first = INT64_MAX, end = 0;
    for (int64_t y = under.first[RSD_ROW]; y < under.first[RSD_ROW] + under.count[RSD_ROW]; y++) {
        first = rsd_min(first, firsts[y]);
        end = rsd_max(end, (int64_t)firsts[y] + counts[y]);
    }
    under.first[RSD_ROW] = first;
    under.count[RSD_ROW] = end - first;
    return under;
}

/* These arithmetics have bytes between their passes too. */
static bool takes_two_launches(const rsg_taps *taps)
{
    return taps->words && taps->width[RSD_Y] > 2 &&
           (rsg_may_use(taps, RSD_WORD_WEIGHTS) || rsg_may_use(taps, RSD_DOUBLE_WORD_WEIGHTS));
}

rsg_end rsg_add_resampling(rsd_context *cx, const rsg_request *common, const rsg_picture *picture,
                           rsg_end rows, rsg_route *route)
{
    const rsd_resampler *r = picture->resampler;
    const rsg_taps taps =
        r->crops ? rsg_add_taps_of_crops(cx, common, r, route) : rsg_taps_of_filter(cx, r);
    pass last = {r, &taps, .rows = rsg_rows_of(cx, r, rows), .patch = picture->patch};
    for (int axis = 0; axis < 2; axis++)
        last.has_taps[axis] = r->crops || taps.arithmetics != 0 || r->from[axis] != r->to[axis];
    if (takes_two_launches(&taps)) {
        const pass horizontal = {r, &taps, {[RSD_X] = true}, last.rows, patch_under(&last)};
        last.rows = rsg_rows_of_patch(cx, horizontal.patch, RSD_PIXEL_BYTES,
                                      add_pass(cx, common, &horizontal, route));
        last.has_taps[RSD_X] = false;
    }
    return add_pass(cx, common, &last, route);
}
