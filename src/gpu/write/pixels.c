#include "gpu/write/pixels.h"

/* Follows one operand through the loops of a first job's box that lead from image to image. */
static void follow_box(rsd_context *cx, const rsd_resampler *r, int operand, rsg_rows *rows)
{
    const rsd_box *box = r->boxes.items;
    const int64_t height = r->from[RSD_Y];
    rows->origin += box->start[operand];
    rows->digits = RSD_NEW(cx, rsg_image_digit, box->loop_count);
    for (int i = rsd_loops_within(box, r->row_stride); i < box->loop_count; i++) {
        const rsd_loop *loop = &box->loops[i];
        const int64_t rows_below = loop->stride[RSD_DESTINATION] / r->row_stride;

        /* The loop over an image's rows may go on into the next images. */
        const int64_t turns = rows_below < height ? height : 1;
        rows->digits[rows->digit_count++] = (rsg_image_digit){
            rows_below * turns / height, loop->count / turns, loop->stride[operand] * turns};
    }
}

static rsg_rows rows_of_frame(rsd_context *cx, const rsd_resampler *r, rsg_end end)
{
    rsg_rows rows = {end, .pitch = r->row_pitch, .step = r->column_step, .frame = r->frame,
                     .first_column = r->first_column};
    for (int i = 0; i < RSD_COUNT_OF(r->frame->components); i++)
        rows.reach = rsd_max(rows.reach, r->frame->components[i].buffer_bytes);
    if (r->boxes.count > 0)
        follow_box(cx, r, rsd_job_of(r->boxes.items->map)->place_operand + RSD_ROW, &rows);
    return rows;
}

rsg_rows rsg_rows_of(rsd_context *cx, const rsd_resampler *r, rsg_end end)
{
    if (r->row_source == RSD_ROWS_OF_FRAME)
        return rows_of_frame(cx, r, end);
    if (r->row_source == RSD_ROWS_IN_PLACE) {
        rsg_rows rows = {end, rsd_job_of(r->boxes.items->map)->source->end_byte, r->first_byte,
                         r->row_pitch, .step = r->step};
        follow_box(cx, r, RSD_SOURCE, &rows);
        return rows;
    }
    const rsg_image_digit image = {1, r->images, r->from[RSD_Y] * r->row_stride};
    return (rsg_rows){end,
                      r->images * image.stride,
                      .pitch = r->row_stride,
                      .step = r->step,
                      .digit_count = 1,
                      .digits = RSD_COPY(cx, rsg_image_digit, &image, 1)};
}

rsg_rows rsg_rows_of_patch(rsd_context *cx, rsg_patch patch, int64_t pixel_bytes, rsg_end end)
{
    const int64_t pitch = patch.count[RSD_COLUMN] * pixel_bytes;
    const rsg_image_digit image = {1, patch.first[RSD_IMAGE] + patch.count[RSD_IMAGE],
                                   patch.count[RSD_ROW] * pitch};
    return (rsg_rows){end,
                      patch.count[RSD_IMAGE] * image.stride,
                      -(patch.first[RSD_IMAGE] * image.stride + patch.first[RSD_ROW] * pitch +
                        patch.first[RSD_COLUMN] * pixel_bytes),
                      pitch,
                      pixel_bytes,
                      .digit_count = 1,
                      .digits = RSD_COPY(cx, rsg_image_digit, &image, 1)};
}

const char *rsg_top_of_image(rsd_context *cx, const rsg_rows *rows, int64_t images)
{
    const char *sum = "";
    for (int i = 0; i < rows->digit_count; i++) {
        const rsg_image_digit digit = rows->digits[i];
        if (digit.count > 1)
            sum = rsg_add_term(cx, sum, rsg_digit_of(cx, "image", digit.below, digit.count, images),
                               digit.stride);
    }
    return sum;
}

static const char *take_plane(rsg_writer *w, const rsd_samples *samples)
{
    const rsd_array *array = &samples->array;
    if (array->place == RSD_NO_ARRAY)
        return "source";
    if (array->place == RSD_IN_BUFFER)
        return rsg_take_argument(w, (rsg_argument){RSG_OPERAND, .number = array->buffer});
    const long long first = w->program.parameter_count;
    memcpy(rsg_add_parameters(w, rsd_ceil_div(samples->buffer_bytes, sizeof(uint32_t))),
           array->data, (size_t)samples->buffer_bytes);
    return rsd_format(w->cx, "((%sconst u8 *)(parameters + %lld))", w->dialect->global, first);
}

rsg_planes rsg_take_planes(rsg_writer *w, const rsg_rows *rows)
{
    rsg_planes planes = {{NULL}};
    for (int i = 0; i < RSD_COUNT_OF(planes.bytes) && rows->frame; i++)
        planes.bytes[i] = take_plane(w, &rows->frame->components[i]);
    return planes;
}

void rsg_start_pixel_function(rsg_writer *w, const char *name, const char *type)
{
    rsg_blank_line(w->code);
    rsg_line(w->code,
             "FUNCTION void %s(%s, index_t table, index_t top, index_t y, index_t x, %s *out)",
             name, w->declared, type);
    rsg_line(w->code, "{");
}

static void write_sample(rsg_writer *w, const rsd_yuv_frame *frame, int component,
                         const char *bytes)
{
    static const char *const names[] = {"luma", "u", "v"};
    rsd_context *cx = w->cx;
    const rsd_samples *s = &frame->components[component];
    const bool has_words = frame->sample_bytes == 2;
    const char *at =
        rsg_add_term(cx, "", rsd_format(cx, "(row >> %d)", s->shifts[RSD_Y]), s->pitch);
    at = rsg_add_term(cx, at, rsd_format(cx, "(column >> %d)", s->shifts[RSD_X]), s->step);
    at = rsg_sum(rsg_add_number(cx, at, s->origin + s->lead));
    const char *sample =
        has_words ? rsd_format(cx, "((%s[%s] | %s[%s + 1] << 8) >> 6)", bytes, at, bytes, at)
                  : rsd_format(cx, "%s[%s]", bytes, at);
    const int zero = component == 0 ? frame->matrix.black : has_words ? 512 : 128;
    rsg_define(w->code, "const i32", names[component], rsg_add_number(cx, sample, -zero));
}

/* The same operations as `colour` in kernels/portable/pictures.c. */
static void write_colours(rsg_writer *w, const rsg_rows *rows, const rsg_planes *planes)
{
    rsd_context *cx = w->cx;
    const rsd_matrix *k = &rows->frame->matrix;
    rsg_define(w->code, "const index_t", "row",
               rsg_add_number(cx, rsg_add_term(cx, "top", "y", rows->pitch), rows->origin));
    rsg_define(
        w->code, "const index_t", "column",
        rsg_sum(rsg_add_number(cx, rsg_add_term(cx, "", "x", rows->step), rows->first_column)));
    for (int i = 0; i < RSD_COUNT_OF(planes->bytes); i++)
        write_sample(w, rows->frame, i, planes->bytes[i]);
    rsg_line(w->code, "const i32 grey = (luma > 0 ? luma : 0) * %d + %d;", (int)k->y_gain,
             1 << (RSD_COLOUR_BITS - 1));
    const int32_t gains[3][2] = {{0, k->v_in_r}, {k->u_in_g, k->v_in_g}, {k->u_in_b, 0}};
    for (int c = 0; c < 3; c++)
        rsg_line(w->code, "out[%d] = clip_to_byte((%s) >> %d);", c,
                 rsg_add_term(cx, rsg_add_term(cx, "grey", "u", gains[c][0]), "v", gains[c][1]),
                 RSD_COLOUR_BITS);
}

/* What all the pixels' addresses are multiples of. */
static int64_t grain_of(const rsg_rows *rows)
{
    int64_t grain =
        rsd_gcd(rsd_abs(rows->origin), rsd_gcd(rsd_abs(rows->pitch), rsd_abs(rows->step)));
    for (int i = 0; i < rows->digit_count; i++)
        grain = rsd_gcd(grain, rsd_abs(rows->digits[i].stride));
    return grain;
}

/* In the workspace, a pixel of three bytes has a fourth that may be read. */
static bool reads_words(const rsg_writer *w, const rsg_rows *rows, rsg_lanes lanes)
{
    const bool has_room = lanes.count == RSD_PIXEL_BYTES ||
                          (rows->end.buffer.kind == RSG_WORKSPACE && rows->step == RSD_PIXEL_BYTES);
    return lanes.width == 1 && lanes.threads == 1 && has_room &&
           rsd_gcd(grain_of(rows), w->request->alignment[RSD_SOURCE]) % RSD_PIXEL_BYTES == 0;
}

static void write_lanes(rsg_writer *w, const rsg_rows *rows, rsg_lanes lanes)
{
    rsd_context *cx = w->cx;
    const char *at = rsg_add_term(cx, rsg_add_term(cx, "top", "y", rows->pitch), "x", rows->step);
    rsg_line(w->code, "source += (index_t)(%s);", rsg_add_number(cx, at, rows->origin));
    rsg_line(w->code, "for (int lane = 0; lane < %d; lane++)", lanes.count);
    if (reads_words(w, rows, lanes))
        rsg_line(w->code, "    out[lane] = (u8)(SOURCE(u32, 0) >> 8 * lane);");
    else
        rsg_line(w->code, "    out[lane] = load_unit(source, lane * %d);", lanes.width);
}

void rsg_write_pixel_reader(rsg_writer *w, const rsg_rows *rows, const rsg_planes *planes,
                            rsg_lanes lanes)
{
    if (!rows->frame)
        rsg_write_unit_access(w, (const int64_t[]){[RSD_SOURCE] = grain_of(rows)});
    rsg_start_pixel_function(w, "read_pixel", rsg_type_of(lanes.width));
    if (rows->frame)
        write_colours(w, rows, planes);
    else
        write_lanes(w, rows, lanes);
    rsg_line(w->code, "}");
}
