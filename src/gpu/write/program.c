/* Writes all that lies around a form's functions. */
#include "gpu/write/program.h"

#include "gpu/write/records.h"
#include "gpu/write/writer.h"

/* Summing up a block's record, and fetching it, take about as long as converting one tile. */
enum {
    SHARES_OF_AUDITED_BLOCK = 8
};

/* One definition, so that it is dropped if no element of the result needs it. */
static void write_embedded_parameters(rsg_writer *w)
{
    const int64_t in_row = 8, count = w->program.parameter_count;
    const int64_t size = (count + 1) * (int64_t)sizeof "\n    0x00000000,";
    rsd_writer out = rsd_writer_on(RSD_NEW(w->cx, char, size), (size_t)size);
    for (int64_t i = 0; i < count; i++)
        rsd_write(&out, "%s0x%08X,", i % in_row == 0 ? "\n    " : " ", w->program.parameters[i]);
    const char *type = rsd_format(
        w->cx, "\n/* The bits of the scales, zero points, means, indices and tables. */\n%su32",
        w->dialect->constant);
    rsg_define(w->code, type, "parameters[]", rsd_format(w->cx, "{%s\n}", out.text));
    w->program.parameter_count = 0;
}

static void write_prelude(rsg_writer *w)
{
    const char *global = w->dialect->global;
    rsg_verbatim(w->code, w->dialect->basics);
    if (w->program.needs & RSG_NEEDS_F64)
        rsg_verbatim(w->code, w->dialect->doubles);
    rsg_write_stages(w);
    rsg_write_array_functions(w);
    if (w->request->embeds_parameters && w->program.parameter_count > 0)
        write_embedded_parameters(w);
    rsg_blank_line(w->code);
    rsg_line(w->code, "typedef %s index_t;", w->wide ? "u64" : "u32");
    rsg_line(w->code, "#define SOURCE(type, byte) (*(%sconst type *)(source + (byte)))", global);
    rsg_line(w->code, "#define DESTINATION(type, byte) (*(%stype *)(destination + (byte)))",
             global);
}

/* The arguments that the kernel hands on to its functions. */
static const char *declare(const rsg_writer *w, const char *qualifier, const char *between)
{
    rsd_context *cx = w->cx;
    const char *global = w->dialect->global;
    const char *text = rsd_format(cx, "%sconst u8 *%ssource,%s%su8 *%sdestination", global,
                                  qualifier, between, global, qualifier);
    if (w->program.parameter_count > 0)
        text = rsd_format(cx, "%s,%s%sconst u32 *%sparameters", text, between, global, qualifier);
    for (int i = 0; i < w->extra_count; i++) {
        const char *type = rsg_is_buffer(w->extras[i].argument)
                               ? rsd_format(cx, "%sconst u8 *%s", global, qualifier)
                               : "u64 ";
        text = rsd_format(cx, "%s,%s%s%s", text, between, type, w->extras[i].name);
    }
    return text;
}

static void add_argument(rsg_writer *w, rsg_argument argument)
{
    rsg_program *program = &w->program;
    if (program->argument_count == RSG_MAX_ARGUMENTS)
        rsd_fail(w->cx, RESTRIDE_ERROR_DEVICE,
                 "a kernel has at most %d arguments, and this has too many operands",
                 RSG_MAX_ARGUMENTS);
    program->arguments =
        rsd_make_room(w->cx, program->arguments, program->argument_count, sizeof argument);
    program->arguments[program->argument_count++] = argument;
}

static void name_arguments(rsg_writer *w)
{
    w->passed = "source, destination";
    add_argument(w, w->request->ends[RSD_SOURCE].buffer);
    add_argument(w, w->request->ends[RSD_DESTINATION].buffer);
    if (w->program.parameter_count > 0) {
        w->passed = rsg_join(w->cx, w->passed, ", ", "parameters");
        add_argument(w, (rsg_argument){.kind = RSG_PARAMETERS});
    }
    for (int i = 0; i < w->extra_count; i++) {
        w->passed = rsg_join(w->cx, w->passed, ", ", w->extras[i].name);
        add_argument(w, w->extras[i].argument);
    }
    w->declared =
        rsg_join(w->cx, declare(w, "", " "), ", ", w->program.audited ? "record *found" : "");
    w->passed = rsg_join(w->cx, w->passed, ", ", w->program.audited ? "found" : "");
}

/* What the form does with one block's share. */
static void write_calls(rsg_writer *w, rsg_calls calls)
{
    if (calls.before_barrier) {
        rsg_line(w->code, "%s", calls.before_barrier);
        rsg_line(w->code, "%s", w->dialect->barrier);
    }
    if (*calls.last)
        rsg_line(w->code, "%s", calls.last);
}

static void write_audited_calls(rsg_writer *w, rsg_calls calls)
{
    const long long shares = w->program.blocks;
    w->program.blocks = rsd_ceil_div(shares, SHARES_OF_AUDITED_BLOCK);
    rsg_write_record_start(w);
    rsg_line(w->code, "for (index_t block = %s; block < %lld; block += %lld) {", w->dialect->block,
             shares, (long long)w->program.blocks);
    write_calls(w, calls);
    if (calls.before_barrier)
        rsg_line(w->code, "%s", w->dialect->barrier);
    rsg_line(w->code, "}");
    rsg_write_record_end(w);
}

static void write_kernel(rsg_writer *w, rsg_calls calls)
{
    const rsg_dialect *dialect = w->dialect;
    const char *name = w->request->name;
    const char *indent = rsd_format(w->cx, "\n%*s", (int)strlen(name) + 1, "");
    const char *arguments = declare(w, dialect->unaliased, indent);
    if (w->request->has_shifts) {
        arguments =
            rsd_format(w->cx, "%s,%su64 source_shift, u64 destination_shift", arguments, indent);
        add_argument(w, (rsg_argument){RSG_VALUE, .value = (uint64_t)w->shifts[RSD_SOURCE]});
        add_argument(w, (rsg_argument){RSG_VALUE, .value = (uint64_t)w->shifts[RSD_DESTINATION]});
    }
    if (w->program.audited) {
        arguments = rsd_format(w->cx, "%s,%s%su64 *records", arguments, indent, dialect->global);
        add_argument(w, (rsg_argument){.kind = RSG_RECORDS});
        calls.shared_bytes = rsd_max(calls.shared_bytes, RSG_THREADS * sizeof(rsg_record));
    }
    rsg_blank_line(w->code);
    rsg_line(w->code, "%s\n%s(%s)", dialect->kernel, name, arguments);
    rsg_line(w->code, "{");
    if (calls.shared_bytes > 0)
        rsg_line(w->code, "%suint4 tile[%lld];", dialect->shared,
                 (long long)rsd_ceil_div(calls.shared_bytes, RSG_VECTOR));
    rsg_define(w->code, "const u32", "thread", dialect->thread);
    if (w->request->has_shifts && w->request->ends[RSD_SOURCE].buffer.kind != RSG_NO_BUFFER)
        rsg_line(w->code, "source += source_shift;");
    if (w->request->has_shifts)
        rsg_line(w->code, "destination += destination_shift;");
    if (w->program.audited) {
        write_audited_calls(w, calls);
    } else {
        rsg_define(w->code, "const index_t", "block", dialect->block);
        write_calls(w, calls);
    }
    rsg_line(w->code, "}");
}

const char *rsg_opencl_options(const rsg_program *program)
{
    return program->needs & RSG_NEEDS_DIVISION
               ? "-cl-std=CL1.2 -cl-fp32-correctly-rounded-divide-sqrt"
               : "-cl-std=CL1.2";
}

rsg_writer rsg_new_writer(rsd_context *cx, const rsg_request *request)
{
    rsg_writer w = {cx,
                    request,
                    request->job,
                    rsg_dialect_of(request->target),
                    .code = RSD_COPY(cx, rsg_code, &((rsg_code){.cx = cx}), 1),
                    .program = {.name = request->name, .needs = rsg_needs_of(request)}};
    for (int side = 0; side < 2; side++)
        w.shifts[side] = request->ends[side].shift;
    for (int i = 0; i < w.job->stage_count; i++)
        w.program.audited = w.job->stages[i].audit ? w.job : w.program.audited;
    return w;
}

void rsg_start_kernel(rsg_writer *w)
{
    write_prelude(w);
    name_arguments(w);
}

rsg_program rsg_finish_kernel(rsg_writer *w, rsg_calls calls)
{
    write_kernel(w, calls);
    if (w->program.blocks > INT32_MAX)
        rsd_fail(w->cx, RESTRIDE_ERROR_DEVICE,
                 "this takes %lld blocks, and a launch has at most 2^31 - 1: convert it in windows",
                 (long long)w->program.blocks);
    w->program.text = rsg_finish_code(w->code);
    return w->program;
}
