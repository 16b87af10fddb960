#include "trial.h"

#include "system.h"

#include <inttypes.h>
#include <signal.h>

static trial *running;

static void report(const trial *t)
{
    static const char *const stores[] = {"automatic", "cached", "streaming"};
    fprintf(stderr, "\nSeed %" PRIu64 ", isa %s, %s stores, %s:\n", t->c->seed, t->options.isa,
            stores[t->options.stores], t->way);
    fprintf(stderr, "  for family %d, with caches of %" PRId64 " and %" PRId64 " bytes\n",
            (int)t->processor.family, t->processor.private_cache, t->processor.shared_cache);
    if (t->is_eager)
        fprintf(stderr, "  with lowered thresholds\n");
    if (t->is_reworded)
        fprintf(stderr, "  reworded, with %d operands\n", t->operand_count);
    ref_case_print(t->c, stderr);
    if (t->plan) {
        char text[3000];
        restride_plan_describe(t->plan, text, sizeof text);
        fprintf(stderr, "%s\n", text);
    }
}

static void report_crash(int number);

/* The earlier handlers are cmocka's or a sanitizer's, and get their turn after the report. */
static void watch_signals(trial *t)
{
    watch_fatal_signals(t ? report_crash : NULL);
    running = t;
}

/* Printing is not safe in a handler, but the process is lost anyway and the seed is not. */
static void report_crash(int number)
{
    const trial *t = running;
    watch_signals(NULL);
    if (t)
        report(t);
    raise(number);
}

void trial_begin(trial *t, const char *way, ...)
{
    va_list arguments;
    va_start(arguments, way);
    vsnprintf(t->way, sizeof t->way, way, arguments);
    va_end(arguments);
}

bool trial_fail(const trial *t, const char *reason, ...)
{
    report(t);
    va_list arguments;
    va_start(arguments, reason);
    fputs("FAILED: ", stderr);
    vfprintf(stderr, reason, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    return false;
}

/* The message must name the element by its coordinates in the source. */
static bool judge_refusal(const trial *t, restride_status status)
{
    if (status != RESTRIDE_ERROR_OVERFLOW)
        return trial_fail(t, "source element %" PRId64 " overflows, but the status is \"%s\"",
                          t->expected->refused_index, restride_status_name(status));
    char name[REF_MAX_RANK * 24] = "pad";
    if (t->expected->refused_index >= 0) {
        int64_t at[REF_MAX_RANK];
        ref_unravel(&t->c->input.shape, t->expected->refused_index, at);
        char *end = name + sprintf(name, "[");
        for (int i = 0; i < t->c->input.shape.rank; i++)
            end += sprintf(end, "%s%" PRId64, i ? ", " : "", at[i]);
        sprintf(end, "]");
    }
    return strstr(error.message, name) ||
           trial_fail(t, "\"%s\" does not name %s", error.message, name);
}

bool trial_judge(const trial *t, restride_status status, uint8_t *actual)
{
    if (t->expected->is_refused)
        return judge_refusal(t, status);
    if (status != RESTRIDE_OK)
        return trial_fail(t, "%s", error.message);
    int64_t wrong = ref_first_difference(t->c, t->expected, actual);
    return wrong < 0 ||
           trial_fail(t, "byte %" PRId64 " of %" PRId64 " is %02x, not %02x; it was %02x", wrong,
                      t->c->destination.bytes, actual[wrong], t->expected->bytes[wrong],
                      t->dirt[wrong]);
}

restride_status trial_run_plan(const trial *t, const restride_plan *plan, const guarded *source,
                               const guarded *destination, const restride_run_options *options)
{
    const size_t room = restride_plan_workspace_size_for(plan, options ? options->threads : 0);
    if (t->operand_count == 0 && room == 0)
        return restride_plan_run_with(plan, source->data, source->size, destination->data,
                                      destination->size, options, &error);
    guarded workspace = guarded_create(NULL, room, GUARD_AFTER);
    memset(workspace.data, (int)(t->random.state % 256), room);
    const restride_buffers buffers =
        RESTRIDE_BUFFERS(1, 1, t->operand_count, &(restride_input){source->data, source->size},
                         &(restride_output){destination->data, destination->size}, t->operand_list,
                         {workspace.data, workspace.size});
    const restride_status status = restride_plan_run_buffers(plan, &buffers, options, &error);
    guarded_destroy(&workspace);
    return status;
}

static restride_status run(const trial *t, guarded_end end, const restride_run_options *options)
{
    const guarded *source = &t->sources[end];
    const guarded *destination = &t->destinations[end];
    memcpy(destination->data, t->dirt, destination->size);
    return trial_run_plan(t, t->plan, source, destination, options);
}

static bool run_whole(trial *t, guarded_end end, int threads, restride_loss *loss)
{
    trial_begin(t, "%d threads, guard page %s%s", threads, end == GUARD_AFTER ? "after" : "before",
                loss ? ", measuring loss" : "");
    restride_status status = run(t, end, RUN_OPTIONS(.threads = threads, .loss = loss));
    if (!guarded_is_intact(&t->destinations[end]))
        return trial_fail(t, "a byte outside the destination was written");
    return trial_judge(t, status, t->destinations[end].data);
}

/* Each part runs alone on the dirt, which shows that parts may run in any order or all at once. */
static bool run_parts(trial *t)
{
    int part_count = (int)ref_between(&t->random, 2, 5);
    const guarded *alone = &t->destinations[GUARD_AFTER];
    uint8_t *merged = t->destinations[GUARD_BEFORE].data;
    memcpy(merged, t->dirt, alone->size);
    for (int part = 0; part < part_count; part++) {
        trial_begin(t, "part %d of %d", part, part_count);
        if (run(t, GUARD_AFTER, RUN_OPTIONS(.part = part, .part_count = part_count)) != RESTRIDE_OK)
            return trial_fail(t, "%s", error.message);
        uint8_t written_twice = 0;
        for (size_t i = 0; i < alone->size; i++) {
            uint8_t change = alone->data[i] ^ t->dirt[i];
            uint8_t earlier = merged[i] ^ t->dirt[i];
            /* Two parts may each write one half of a packed byte. */
            written_twice |= (change & 0x0F && earlier & 0x0F) || (change & 0xF0 && earlier & 0xF0);
            merged[i] ^= change;
        }
        if (written_twice)
            return trial_fail(t, "it writes an element that an earlier part wrote");
    }
    return trial_judge(t, RESTRIDE_OK, merged);
}

/* Small cases then get bundles, detours, peeled rows and passes too. */
static void lower_thresholds(rsd_tuning *tuning)
{
    tuning->least_bundled_bytes = tuning->search_elements = 0;
    tuning->long_run = tuning->fair_run = 16;
    tuning->bundled_tile_bytes = 1024;
    tuning->spread_start_cost = tuning->permute_cost = 0;
}

static restride_status plan_for_trial(const restride_tensor *source, const restride_steps *steps,
                                      const restride_tensor *destination,
                                      const restride_plan_options *options, restride_plan **plan,
                                      restride_error *out)
{
    if (running->is_reworded)
        return trial_plan_reworded(running, source, steps, destination, options, plan);
    rsd_machine machine = rsd_machine_of(running->processor, rsd_find_kernels(options->isa));
    running->tuning = *machine.tuning;
    machine.tuning = &running->tuning;
    if (running->is_eager)
        lower_thresholds(&running->tuning);
    return rsd_plan_for(&machine, source, steps, destination, options, plan, out);
}

/* Each plan is for the next family. Small caches let small cases reach the rules for large ones. */
static void choose_processor(trial *t)
{
    rsd_processor *p = &t->processor;
    p->family = (rsd_family)((p->family + 1) % RSD_FAMILY_COUNT);
    p->private_cache = (int64_t)4096 << ref_between(&t->random, 0, 9);
    p->shared_cache = p->private_cache << ref_between(&t->random, 0, 6);
    p->line = ref_one_in(&t->random, 3) ? 16 << ref_between(&t->random, 0, 4) : 64;
    p->page = ref_one_in(&t->random, 4) ? 16384 : 4096;
    t->is_eager = ref_one_in(&t->random, 2);
}

static bool make_plan(trial *t)
{
    choose_processor(t);
    trial_drop_plan(t);
    trial_begin(t, "planning");
    if (ref_case_plan_by(plan_for_trial, t->c, t->options, &t->plan, &error) != RESTRIDE_OK)
        return trial_fail(t, "%s", error.message);
    return true;
}

static bool run_measuring_loss(trial *t)
{
    t->options.measure_loss = 1;
    restride_loss loss = RESTRIDE_LOSS;
    if (!make_plan(t) || !run_whole(t, GUARD_AFTER, (int)ref_between(&t->random, 1, 3), &loss))
        return false;
    char found[LOSS_TEXT];
    char expected[LOSS_TEXT];
    describe_loss(&loss, found);
    describe_loss(&t->expected->loss, expected);
    return strcmp(found, expected) == 0 ||
           trial_fail(t, "the loss is %s;\n  expected %s", found, expected);
}

static bool run_in_pieces(trial *t)
{
    return t->expected->is_refused ||
           (run_parts(t) && trial_run_window(t, RESTRIDE_WINDOW_IN_PLACE) &&
            (ref_case_keeps(t->c) || trial_run_window(t, RESTRIDE_WINDOW_ALONE)));
}

static bool can_stream(const ref_case *c)
{
    return !c->destination.has_own_strides && !ref_case_keeps(c);
}

/* What is lost before a resize cannot be counted. */
static bool can_measure_loss(const ref_case *c)
{
    bool can_harm = false;
    for (int i = 0; i < c->step_count; i++) {
        const ref_step *step = &c->steps[i];
        if (can_harm && ref_step_makes_pixels(step, ref_tensor_after(c, i)))
            return false;
        const bool is_cast_back = step->kind > REF_PIXELS && ref_filters(step->fitting.method) &&
                                  ref_is_float(step->result.type) &&
                                  ref_type_bits(step->result.type) < 32;
        can_harm = can_harm || is_cast_back || step->kind == REF_CAST ||
                   (step->kind >= REF_QUANTIZE && step->kind <= REF_REQUANTIZE);
    }
    return ref_case_changes_values(c);
}

static bool run_reworded(trial *t)
{
    t->is_reworded = true;
    t->options.stores = (restride_stores)ref_below(&t->random, RESTRIDE_STORES_STREAMING + 1);
    const bool passes = make_plan(t) &&
                        run_whole(t, GUARD_AFTER, (int)ref_between(&t->random, 1, 3), NULL) &&
                        run_in_pieces(t) && (!can_stream(t->c) || trial_run_stream(t));
    t->is_reworded = ref_one_in(&t->random, 2); /* for the loss report that follows */
    return passes;
}

static bool run_every_way(trial *t)
{
    const char *const *isas = available_isas();
    bool completes = !t->expected->is_refused;
    for (; *isas; isas++) {
        t->options.isa = *isas;
        const int first = ref_below(&t->random, RSD_FAMILY_COUNT);
        for (int i = 0; i < RSD_FAMILY_COUNT; i++) {
            t->options.stores = (restride_stores)((first + i) % (RESTRIDE_STORES_STREAMING + 1));
            int threads = (int)ref_between(&t->random, 2, 4);
            if (!make_plan(t) || !run_whole(t, GUARD_AFTER, i ? 1 : threads, NULL) ||
                !run_whole(t, GUARD_BEFORE, i ? threads : 1, NULL))
                return false;
        }
        if (!run_in_pieces(t))
            return false;
    }
    if (can_stream(t->c) && !(trial_run_stream(t) && trial_run_split(t)))
        return false;
    if (!run_reworded(t))
        return false;
    return !completes || !can_measure_loss(t->c) || run_measuring_loss(t);
}

bool trial_passes(const ref_case *c)
{
    trial t = {.c = c, .random = {c->seed * 3 + 1}, .options = RESTRIDE_PLAN_OPTIONS(.isa = "")};
    t.sources[GUARD_AFTER] = guarded_create(NULL, (size_t)c->source.bytes, GUARD_AFTER);
    const uint8_t *source = t.sources[GUARD_AFTER].data;
    ref_case_fill_source(c, t.sources[GUARD_AFTER].data);
    t.sources[GUARD_BEFORE] = guarded_create(source, (size_t)c->source.bytes, GUARD_BEFORE);
    for (guarded_end end = GUARD_AFTER; end <= GUARD_BEFORE; end++) {
        guarded_make_read_only(&t.sources[end]);
        t.destinations[end] = guarded_create(NULL, (size_t)c->destination.bytes, end);
    }
    t.dirt = ref_allocate(c->destination.bytes, 1);
    ref_random_bytes(&t.random, t.dirt, (size_t)c->destination.bytes);
    t.expected = ref_evaluate(c, source, t.dirt);

    watch_signals(&t);
    bool passes = run_every_way(&t);
    watch_signals(NULL);

    trial_drop_plan(&t);
    ref_result_destroy(t.expected);
    free(t.dirt);
    for (int end = 0; end < 2; end++) {
        guarded_destroy(&t.sources[end]);
        guarded_destroy(&t.destinations[end]);
    }
    return passes;
}

void try_cases_that_say(ref_case *make(uint64_t), restride_stores stores, const char *words,
                        int wanted, int seeds)
{
    int found = 0;
    for (int seed = 1; seed <= seeds && found < wanted; seed++) {
        ref_case *c = make((uint64_t)seed);
        if (case_plan_says(c, stores, words)) {
            found++;
            assert_true(trial_passes(c));
        }
        ref_case_destroy(c);
    }
    assert_int_equal(found, wanted);
}
