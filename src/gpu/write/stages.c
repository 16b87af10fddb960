/* Writes a function for each stage. Values go from one to the next as unsigned bits. */
#include "gpu/write/formulas.h"
#include "gpu/write/records.h"
#include "gpu/write/writer.h"
#include "job/audit.h"

#include <math.h>

#define NAME_uint8_t "u8"
#define NAME_uint16_t "u16"
#define NAME_uint32_t "u32"
#define NAME_uint64_t "u64"
#define NAME_int8_t "i8"
#define NAME_int16_t "i16"
#define NAME_int32_t "i32"
#define NAME_int64_t "i64"
#define NAME_float "f32"
#define NAME_double "f64"
#define SIGNATURE(name, in, out) {NAME_##in, NAME_##out},

static const struct {
    const char *in, *out;
} signatures[RSD_KERNEL_COUNT] = {RSD_ALL_ELEMENT_KERNELS(SIGNATURE)};

typedef struct value {
    const char *text, *type;
} value;

/* The same bits as another type of their width. */
static const char *read_as(rsd_context *cx, value v, const char *type)
{
    if (strcmp(v.type, type) == 0)
        return v.text;
    if (type[0] == 'f')
        return rsd_format(cx, "%s_of(%s)", type, v.text);
    const char *bits = v.type[0] == 'f' ? rsd_format(cx, "bits_of_%s(%s)", v.type, v.text) : v.text;
    return v.type[0] == 'f' && type[0] == 'u' ? bits : rsd_format(cx, "(%s)%s", type, bits);
}

/* Exact, and without printf's decimal point, which follows the locale. */
static const char *number_text(rsd_context *cx, double number, const char *type)
{
    const char *suffix = strcmp(type, "f32") == 0 ? "f" : "", *sign = number < 0 ? "-" : "";
    if (isinf(number))
        return rsd_format(cx, "%sf64_of(0x7FF0000000000000)", sign);
    if (fabs(number) < 0x1p32 && number == floor(number))
        return rsd_format(cx, "%lld.0%s", (long long)number, suffix);
    int exponent;
    unsigned long long digits = (unsigned long long)ldexp(frexp(fabs(number), &exponent), 53);
    for (exponent -= 53; digits % 2 == 0; exponent++)
        digits /= 2;
    return rsd_format(cx, "%s0x%llXp%d%s", sign, digits, exponent, suffix);
}

static const char *format_text(rsd_context *cx, rsd_minifloat f)
{
    return rsd_format(cx, "%u, %u, 0x%X, 0x%X, 0x%X, 0x%X, 0x%X", f.mantissa_bits, f.bias,
                      f.sign_bit, f.largest, f.infinity, f.nan, f.overflow);
}

static const char *constant_text(rsd_context *cx, rsd_word name, const rsd_call *call)
{
    const rsd_constants *k = &call->constants;
    if (rsd_list_has("mask sign", name))
        return rsd_format(cx, "0x%Xu", name.start[0] == 'm' ? k->mask : k->sign_bit);
    if (rsd_list_has("infinity", name))
        return rsd_format(cx, "0x%Xu", k->format.infinity);
    if (rsd_list_has("low high", name))
        return number_text(cx, name.start[0] == 'l' ? k->low : k->high,
                           signatures[call->kernel].in);
    if (rsd_list_has("format half", name))
        return format_text(cx, name.start[0] == 'f' ? k->format : rsd_dtypes[RESTRIDE_F16].format);
    if (rsd_list_has("most", name))
        return rsd_format(cx, "%lluu", (unsigned long long)k->most);
    return k->least == INT64_MIN ? "(-0x7FFFFFFFFFFFFFFF - 1)"
                                 : rsd_format(cx, "%lld", (long long)k->least);
}

static const char *fill_in(rsd_context *cx, const rsd_call *call, const char *x)
{
    const char *rest = rsg_formula_of(call->kernel)->expression, *text = "";
    if (!rest)
        rsd_fail(cx, RESTRIDE_ERROR_DEVICE, "the element kernel %s has no form for a GPU",
                 rsd_kernel_infos[call->kernel].name);
    for (const char *mark; (mark = strchr(rest, '$'));) {
        rsd_word name = {mark + 1, 0};
        while (rsd_is_letter(name.start[name.length]))
            name.length++;
        text = rsd_format(cx, "%s%.*s%s", text, (int)(mark - rest), rest,
                          rsd_list_has("x", name) ? x : constant_text(cx, name, call));
        rest = name.start + name.length;
    }
    return rsd_format(cx, "%s%s", text, rest);
}

/* Defines a variable for each call, named after `prefix`, and returns the last. */
static value write_routine(rsg_writer *w, const rsd_routine *routine, value v, const char *prefix)
{
    for (int i = 0; i < routine->count; i++) {
        const rsd_call *call = &routine->calls[i];
        const char *type = signatures[call->kernel].out;
        const char *name = rsd_format(w->cx, "%s%d", prefix, i + 1);
        const char *x = read_as(w->cx, v, signatures[call->kernel].in);
        rsg_line(w->code, "const %s %s = (%s)(%s);", type, name, type, fill_in(w->cx, call, x));
        v = (value){name, type};
    }
    return v;
}

static void write_audit(rsg_writer *w, int number, value in, value out)
{
    const rsd_stage *stage = &w->job->stages[number];
    const rsd_audit *audit = stage->audit;
    const char *hub = audit->wide ? "f64" : "f32";
    const char *before = read_as(w->cx, write_routine(w, &audit->before, in, "before"), hub);
    const char *after = read_as(w->cx, write_routine(w, &audit->after, out, "after"), hub);
    const char *judged = audit->judged.calls == audit->before.calls
                             ? before
                             : read_as(w->cx, write_routine(w, &audit->judged, in, "judged"), hub);
    const char *fits = stage->to == RESTRIDE_BOOL
                           ? "1"
                           : rsd_format(w->cx, "(f64)%s > %s && (f64)%s < %s", judged,
                                        number_text(w->cx, audit->above, "f64"), judged,
                                        number_text(w->cx, audit->below, "f64"));
    rsg_line(w->code, "const int fits = %s;", fits);
    rsg_line(w->code, "examine(found, place, %d, %s, %s, fits, %d, %d, %d);", number, before, after,
             audit->clamps, audit->refuses, rsd_is_integer(stage->to));
}

static void write_stage(rsg_writer *w, int number)
{
    static const char *const kinds[] = {[RSD_STAGE_CAST] = "Casts",
                                        [RSD_STAGE_AFFINE] = "Shifts and scales",
                                        [RSD_STAGE_QUANTIZE] = "Quantizes",
                                        [RSD_STAGE_SWAP] = "Swaps the bytes of"};
    const rsd_stage *stage = &w->job->stages[number];
    value in = {"x", rsg_type_of(stage->routine.in_width)};
    const char *out_type = rsg_type_of(stage->routine.out_width);
    rsg_blank_line(w->code);
    rsg_line(w->code, "/* %s %s%s%s. */", kinds[stage->kind], rsd_dtypes[stage->from].name,
             stage->from == stage->to ? "" : " to ",
             stage->from == stage->to ? "" : rsd_dtypes[stage->to].name);
    rsg_line(w->code, "FUNCTION %s stage%d(%s x%s%s)", out_type, number, in.type,
             rsg_parameter_count(stage) > 0 ? ", f32 zero, f32 scale" : "",
             stage->audit ? ", record *found, u64 place" : "");
    rsg_line(w->code, "{");
    value out = write_routine(w, &stage->routine, in, "x");
    if (stage->audit)
        write_audit(w, number, in, out);
    rsg_line(w->code, "return %s;", read_as(w->cx, out, out_type));
    rsg_line(w->code, "}");
}

static void add_formulas(rsg_formula *all, const rsd_routine *routine)
{
    for (int i = 0; i < routine->count; i++) {
        all->helpers |= rsg_formula_of(routine->calls[i].kernel)->helpers;
        all->needs |= rsg_formula_of(routine->calls[i].kernel)->needs;
    }
}

/* By type: the routine that gives the values of an operand which a stage reads; or NULL. */
typedef struct decoders {
    const rsd_routine *of[RSD_DTYPE_COUNT];
} decoders;

static decoders decoders_of(const rsg_request *request)
{
    const rsd_job *job = request->job;
    decoders found = {{NULL}};
    for (int i = 0; i < 2 * job->stage_count; i++) {
        const rsd_parameter_source parameter = job->stages[i / 2].parameters[i % 2];
        if (parameter.operand == 0 && parameter.single == 0)
            continue;
        const rsd_array *array = parameter.operand != 0
                                     ? rsd_array_of(job, parameter.operand)
                                     : &request->operands->singles[parameter.single - 1].array;
        while (array->place == RSD_IN_WORKSPACE)
            array = &array->repacking->from;
        found.of[array->dtype] = array->decoder;
    }
    return found;
}

static void write_decoder(rsg_writer *w, restride_dtype dtype, const rsd_routine *routine)
{
    const value in = {"x", rsg_type_of(rsd_width(dtype))};
    rsg_blank_line(w->code);
    rsg_line(w->code, "FUNCTION f32 value_of_%s(%s x)", rsd_dtypes[dtype].name, in.type);
    rsg_line(w->code, "{");
    const value out = write_routine(w, routine, in, "x");
    rsg_line(w->code, "return %s;", read_as(w->cx, out, "f32"));
    rsg_line(w->code, "}");
}

static rsg_formula all_formulas(const rsg_request *request)
{
    const rsd_job *job = request->job;
    const decoders operands = decoders_of(request);
    rsg_formula all = {0};
    for (int i = 0; i < RSD_COUNT_OF(operands.of); i++) {
        if (operands.of[i])
            add_formulas(&all, operands.of[i]);
    }
    for (int i = 0; i < job->stage_count; i++) {
        const rsd_audit *audit = job->stages[i].audit;
        add_formulas(&all, &job->stages[i].routine);
        if (!audit)
            continue;
        add_formulas(&all, &audit->before);
        add_formulas(&all, &audit->judged);
        add_formulas(&all, &audit->after);
        all.needs |= RSG_NEEDS_F64 | RSG_NEEDS_SUBNORMALS;
    }
    return all;
}

unsigned rsg_needs_of(const rsg_request *request)
{
    return all_formulas(request).needs;
}

/* An element of odd width is moved byte by byte, so a constant's bytes may need a table. */
static bool needs_table(const rsd_job *job, int fill)
{
    rsd_element element = job->destination->element;
    const char *bytes = job->fills[fill].bytes;
    return bytes && element.width != rsd_unit_width(element) &&
           memcmp(bytes, bytes + 1, (size_t)element.width - 1) != 0;
}

static void write_table(rsg_writer *w, int fill)
{
    const int64_t width = w->job->destination->element.width, in_row = 16;
    rsg_blank_line(w->code);
    rsg_line(w->code, "%su8 padding%d[] = {", w->dialect->constant, fill);
    for (int64_t first = 0; first < width; first += in_row) {
        const char *row = "";
        for (int64_t i = first; i < rsd_min(first + in_row, width); i++)
            row = rsg_join(w->cx, row, " ",
                           rsd_format(w->cx, "%d,", (uint8_t)w->job->fills[fill].bytes[i]));
        rsg_line(w->code, "%s", row);
    }
    rsg_line(w->code, "};");
}

bool rsg_writes_fill(const rsg_writer *w, int fill)
{
    for (int b = 0; b < w->boxes.count; b++) {
        if (w->boxes.items[b].fill == fill)
            return true;
    }
    return false;
}

void rsg_write_stages(rsg_writer *w)
{
    if (w->job->stage_count > 0)
        rsg_verbatim(w->code, w->dialect->operations);
    rsg_write_helpers(w->code, all_formulas(w->request).helpers, w->request->target);
    if (w->program.audited)
        rsg_write_record_functions(w);
    const decoders operands = decoders_of(w->request);
    for (int i = 0; i < RSD_COUNT_OF(operands.of); i++) {
        if (operands.of[i])
            write_decoder(w, (restride_dtype)i, operands.of[i]);
    }
    for (int i = 0; i < w->job->stage_count; i++) {
        if (w->job->stages[i].kind != RSD_STAGE_LOOKUP)
            write_stage(w, i);
    }
    for (int fill = 1; fill < w->job->map.fill_count; fill++) {
        if (needs_table(w->job, fill) && (w->boxes.count == 0 || rsg_writes_fill(w, fill)))
            write_table(w, fill);
    }
}

int rsg_width_before(const rsd_job *job, int stage)
{
    return stage < job->stage_count ? job->stages[stage].routine.in_width
                                    : rsd_unit_width(job->destination->element);
}

int rsg_source_width(const rsd_job *job)
{
    return rsg_width_before(job, 0);
}

static const char *constant_of(const rsg_writer *w, int fill, const char *const *at)
{
    if (needs_table(w->job, fill))
        return rsd_format(w->cx, "padding%d[%s]", fill, at[RSD_SOURCE]);
    const int width = w->job->map.fills[fill].width;
    const char *index = width == 0 ? "0" : rsd_format(w->cx, "(%s) / %d", at[RSD_SOURCE], width);
    if (w->job->fills[fill].operand)
        return rsg_read_bits(w, w->job->fills[fill].operand, 0, index);
    return width == 0 ? w->fill_values[fill] : rsg_read_words(w, w->fill_words[fill], width, index);
}

static const char *parameter_of(const rsg_writer *w, int stage, int parameter,
                                const char *const *at)
{
    const int operand = w->job->stages[stage].parameters[parameter].operand;
    if (operand == 0)
        return w->singles[2 * stage + parameter];
    return rsg_read_number(w, rsd_array_of(w->job, operand), w->array_words[operand], at[operand]);
}

static const char *look_up(const rsg_writer *w, int stage, const char *x, const char *const *at)
{
    const char *entry = rsd_format(w->cx, "(index_t)%s * %d + (u8)(%s)",
                                   parameter_of(w, stage, RSD_TABLE_ROW, at), RSD_TABLE_ENTRIES, x);
    return rsg_read_bits(w, w->job->stages[stage].table, w->table_words[stage], entry);
}

const char *rsg_result(const rsg_writer *w, int fill, const char *x, const char *const *at)
{
    const rsd_job *job = w->job;
    if (fill != 0)
        x = constant_of(w, fill, at);
    for (int i = job->fills[fill].stage; i < job->stage_count; i++) {
        const rsd_stage *stage = &job->stages[i];
        if (stage->kind == RSD_STAGE_LOOKUP) {
            x = look_up(w, i, x, at);
            continue;
        }
        for (int o = 0; o < rsg_parameter_count(stage); o++)
            x = rsd_format(w->cx, "%s, %s", x, parameter_of(w, i, o, at));
        if (stage->audit && fill == 0)
            x = rsd_format(w->cx, "%s, found, (u64)(%s) + 1", x, at[job->index_operand]);
        else if (stage->audit)
            x = rsd_format(w->cx, "%s, found, 0", x);
        x = rsd_format(w->cx, "stage%d(%s)", i, x);
    }
    return x;
}
