#include "gpu/write/records.h"

/* These follow run/audit.c. */
static const char functions[] =
    "/* A place is 0 for a pad's value, and otherwise 1 more than an index in the source. */\n"
    "typedef struct {\n"
    "    u32 overflowed, saturated, zeroed, nans;\n"
    "    f64 error, before, after; /* the largest error, */\n"
    "    u64 place;                /* and the first place with it */\n"
    "    u64 refused_place;        /* the first; all ones if nothing was refused */\n"
    "    u64 refused_stage;\n"
    "    f64 refused_value;\n"
    "} record;\n"
    "\n"
    "FUNCTION void note_error(record *found, f64 error, u64 place, f64 before, f64 after)\n"
    "{\n"
    "    if (error > found->error || (error == found->error && place < found->place)) {\n"
    "        found->error = error;\n"
    "        found->place = place;\n"
    "        found->before = before;\n"
    "        found->after = after;\n"
    "    }\n"
    "}\n"
    "\n"
    "FUNCTION void note_refusal(record *found, u64 place, u64 stage, f64 value)\n"
    "{\n"
    "    if (place < found->refused_place ||\n"
    "        (place == found->refused_place && stage < found->refused_stage)) {\n"
    "        found->refused_place = place;\n"
    "        found->refused_stage = stage;\n"
    "        found->refused_value = value;\n"
    "    }\n"
    "}\n"
    "\n"
    "FUNCTION void add_record(record *found, record more)\n"
    "{\n"
    "    found->overflowed += more.overflowed;\n"
    "    found->saturated += more.saturated;\n"
    "    found->zeroed += more.zeroed;\n"
    "    found->nans += more.nans;\n"
    "    note_error(found, more.error, more.place, more.before, more.after);\n"
    "    note_refusal(found, more.refused_place, more.refused_stage, more.refused_value);\n"
    "}\n"
    "\n"
    "FUNCTION void examine(record *found, u64 place, u32 stage, f64 before, f64 after, int fits,\n"
    "                      int clamps, int refuses, int to_integer)\n"
    "{\n"
    "    const f64 endless = f64_of(0x7FF0000000000000);\n"
    "    const int is_nan = before != before;\n"
    "    const int in_range = fits || (fabs(before) == endless && fabs(after) == endless);\n"
    "    if (refuses && (is_nan ? to_integer : !in_range))\n"
    "        note_refusal(found, place, stage, before);\n"
    "    found->nans += is_nan;\n"
    "    found->saturated += !is_nan && !in_range && clamps;\n"
    "    found->overflowed += !is_nan && !in_range && !clamps;\n"
    "    found->zeroed += !is_nan && in_range && after == 0 && before != 0;\n"
    "    if (fabs(before) < endless && fabs(after) < endless)\n"
    "        note_error(found, fabs(before - after), place, before, after);\n"
    "}";

_Static_assert(sizeof(rsg_record) == 72, "the device's record has this size");

void rsg_write_record_functions(rsg_writer *w)
{
    rsg_blank_line(w->code);
    rsg_verbatim(w->code, functions);
}

void rsg_write_record_start(rsg_writer *w)
{
    rsg_line(w->code, "record found[1] = {{0, 0, 0, 0, 0, 0, 0, 0, ~(u64)0, 0, 0}};");
}

void rsg_write_record_end(rsg_writer *w)
{
    const int team = 16;
    const rsg_dialect *dialect = w->dialect;
    rsg_code *code = w->code;
    rsg_line(code, "%srecord *const all = (%srecord *)tile;", dialect->local, dialect->local);
    rsg_line(code, "%s", dialect->barrier);
    rsg_line(code, "all[thread] = *found;");
    rsg_line(code, "%s", dialect->barrier);
    rsg_line(code, "if (thread < %d) {", team);
    rsg_line(code, "for (u32 i = thread + %d; i < %d; i += %d)", team, RSG_THREADS, team);
    rsg_line(code, "    add_record(found, all[i]);");
    rsg_line(code, "all[thread] = *found;");
    rsg_line(code, "}");
    rsg_line(code, "%s", dialect->barrier);
    rsg_line(code, "if (thread == 0) {");
    rsg_line(code, "for (u32 i = 1; i < %d; i++)", team);
    rsg_line(code, "    add_record(found, all[i]);");
    rsg_line(code, "((%srecord *)records)[%s] = *found;", dialect->global, dialect->block);
    rsg_line(code, "}");
}

static rsd_place_in_source place_at(const rsg_program *program, uint64_t place)
{
    const int64_t index = place == 0 ? -1 : (int64_t)place - 1 + program->first_index;
    return (rsd_place_in_source){index < 0 ? 0 : program->audited->source_number, index};
}

static bool has_larger_error(const rsg_record *a, const rsg_record *b)
{
    return a->error > b->error || (a->error == b->error && a->place < b->place);
}

static bool refuses_earlier(const rsg_record *a, const rsg_record *b)
{
    return a->refused_place < b->refused_place ||
           (a->refused_place == b->refused_place && a->refused_stage < b->refused_stage);
}

/* A launch has thousands of records, so they are summed up before they become findings. */
void rsg_add_records(const rsg_program *program, const rsg_record *records, rsd_findings *findings)
{
    const rsd_job *job = program->audited;
    const rsg_record *worst = records, *first = records;
    int64_t overflowed = 0, saturated = 0, zeroed = 0, nans = 0;
    for (const rsg_record *r = records; r < records + program->blocks; r++) {
        overflowed += r->overflowed;
        saturated += r->saturated;
        zeroed += r->zeroed;
        nans += r->nans;
        worst = has_larger_error(r, worst) ? r : worst;
        first = refuses_earlier(r, first) ? r : first;
    }
    const rsd_place_in_source largest = place_at(program, worst->place);
    rsd_findings more = {.loss = {sizeof more.loss, overflowed, saturated, zeroed, nans,
                                  worst->error, largest.index, worst->before, worst->after,
                                  largest.source}};
    if (first->refused_place != UINT64_MAX && first->refused_stage < (uint64_t)job->stage_count) {
        more.refusing = &job->stages[first->refused_stage];
        more.refused = place_at(program, first->refused_place);
        more.refused_value = first->refused_value;
    }
    rsd_merge_findings(findings, &more);
}
