/*
 * test_gpu_random DEVICE FIRST COUNT [pictures]: seeded conversions on a device give the CPU
 * engine's bytes, error and loss. The reference says which of the bytes are a NaN's payload.
 */
#include "rig.h"
#include "seeds.h"

#include <inttypes.h>

typedef struct outcome {
    uint8_t *bytes;
    restride_status status;
    restride_error error;
    restride_loss loss;
} outcome;

typedef struct trial {
    restride_gpu *gpu;
    const ref_case *c;
    ref_random random;
    restride_plan *plan;
    uint8_t *source, *dirt;
    size_t source_size, size;
    ref_result *reference;
} trial;

static outcome begin(const trial *t)
{
    return (outcome){memcpy(zeros(t->size), t->dirt, t->size), RESTRIDE_OK, {0}, RESTRIDE_LOSS};
}

static restride_loss *loss_of(const trial *t, outcome *o)
{
    return measures_loss(t->c) ? &o->loss : NULL;
}

static outcome run_on_cpu(const trial *t, const restride_plan *plan)
{
    outcome o = begin(t);
    restride_run_options options = RESTRIDE_RUN_OPTIONS(.threads = 1, .loss = loss_of(t, &o));
    const size_t room = restride_plan_workspace_size_for(plan, 1);
    const restride_buffers buffers = RESTRIDE_BUFFERS(
        1, 1, .sources = &(restride_input){t->source, t->source_size},
        .destinations = &(restride_output){o.bytes, t->size}, .workspace = {zeros(room), room});
    o.status = restride_plan_run_buffers(plan, &buffers, &options, &o.error);
    free(buffers.workspace.data);
    return o;
}

/*
 * A NaN's sign shows in its text. Pixels and a pad's values have no order, so each side may name
 * another one.
 */
static bool same_message(const char *a, const char *b)
{
    if (strstr(a, "pad's value") && strstr(b, "pad's value"))
        return strcmp(strstr(a, " as "), strstr(b, " as ")) == 0;
    const char *nan = strstr(a, "nan");
    return nan ? strncmp(a, b, (size_t)(nan - a - 1)) == 0 && strstr(b, "nan") : strcmp(a, b) == 0;
}

static const char *difference(const trial *t, outcome *cpu, outcome *device)
{
    static char text[1200];
    if (cpu->status != device->status ||
        (cpu->status != RESTRIDE_OK && !same_message(cpu->error.message, error.message))) {
        snprintf(text, sizeof text, "the CPU says \"%s\", and the device \"%s\"",
                 cpu->error.message, device->status == RESTRIDE_OK ? "" : error.message);
        return text;
    }
    if (cpu->status != RESTRIDE_OK)
        return NULL;
    const restride_loss *a = &cpu->loss, *b = &device->loss;
    if (a->overflowed != b->overflowed || a->saturated != b->saturated || a->zeroed != b->zeroed ||
        a->nans != b->nans || a->largest_error != b->largest_error ||
        a->largest_index != b->largest_index || a->largest_before != b->largest_before ||
        a->largest_after != b->largest_after)
        return "the loss differs";
    if (!t->reference->is_refused) {
        ref_first_difference(t->c, t->reference, cpu->bytes);
        ref_first_difference(t->c, t->reference, device->bytes);
    }
    for (size_t i = 0; i < t->size; i++) {
        if (cpu->bytes[i] != device->bytes[i]) {
            snprintf(text, sizeof text, "byte %zu is %02x, not %02x; it was %02x", i,
                     device->bytes[i], cpu->bytes[i], t->dirt[i]);
            return text;
        }
    }
    return NULL;
}

static bool judge(const trial *t, const restride_plan *plan, const char *way, outcome device)
{
    outcome cpu = run_on_cpu(t, plan);
    const char *fault = difference(t, &cpu, &device);
    if (fault) {
        printf("\nRESTRIDE_TEST_SEED=%" PRIu64 ", %s: %s\n", t->c->seed, way, fault);
        ref_case_print(t->c, stdout);
    }
    free(cpu.bytes);
    free(device.bytes);
    return !fault;
}

static bool run_kernel(trial *t, const restride_plan *plan, const char *way)
{
    int shift[2];
    for (int i = 0; i < 2; i++)
        shift[i] = ref_one_in(&t->random, 5) ? 1 << ref_below(&t->random, 4) : 0;
    outcome o = begin(t);
    o.status = run_on_rig(t->gpu, plan, t->source, t->source_size, o.bytes, t->size, shift,
                          loss_of(t, &o));
    return judge(t, plan, way, o);
}

static bool run_window(trial *t)
{
    const restride_layout *result = restride_plan_destination(t->plan);
    int rank = restride_layout_stored_rank(result);
    int64_t first[64], size[64];
    for (int i = 0; i < rank; i++) {
        int64_t extent = restride_layout_stored_shape(result)[i];
        first[i] = ref_between(&t->random, 0, extent / 3);
        size[i] = ref_between(&t->random, (extent - first[i] + 1) / 2, extent - first[i]);
    }
    restride_plan *window;
    EXPECT_OK(restride_plan_window(t->plan, rank, first, size, RESTRIDE_WINDOW_IN_PLACE, &window,
                                   &error));
    bool passes = run_kernel(t, window, "a window");
    restride_plan_destroy(window);
    return passes;
}

static bool run_stream(trial *t)
{
    size_t memory = (t->source_size + t->size) / (size_t)ref_between(&t->random, 1, 3) + 512;
    if (ref_case_has_arrays(t->c) || has_pictures(t->c))
        memory = t->source_size + t->size + 512;
    outcome o = begin(t);
    o.status = stream_on_rig(t->gpu, t->plan, t->source, o.bytes, memory, loss_of(t, &o));
    return judge(t, t->plan, "streamed", o);
}

static bool can_stream(const ref_case *c)
{
    return !c->destination.has_own_strides && !ref_case_keeps(c);
}

static bool passes(restride_gpu *gpu, const ref_case *c)
{
    trial t = {gpu,
               c,
               {c->seed * 3 + 1},
               plan_for(c),
               .source_size = (size_t)c->source.bytes,
               .size = (size_t)c->destination.bytes};
    t.source = zeros(t.source_size);
    t.dirt = zeros(t.size);
    ref_case_fill_source(c, t.source);
    ref_random_bytes(&t.random, t.dirt, t.size);
    t.reference = ref_evaluate(c, t.source, t.dirt);
    bool passed = c->seed % 7 == 0 && can_stream(c)               ? run_stream(&t)
                  : c->seed % 11 == 0 && !t.reference->is_refused ? run_window(&t)
                                                                  : run_kernel(&t, t.plan, "whole");
    ref_result_destroy(t.reference);
    restride_plan_destroy(t.plan);
    free(t.source);
    free(t.dirt);
    return passed;
}

int main(int argc, char **argv)
{
    EXPECT(argc == 4 || (argc == 5 && strcmp(argv[4], "pictures") == 0));
    setvbuf(stdout, NULL, _IOLBF, 0);
    restride_gpu *gpu = open_rig(argv[1]);
    seeds chosen = chosen_seeds(strtoll(argv[2], NULL, 10), strtoll(argv[3], NULL, 10));
    int failures = 0;
    uint64_t seed = chosen.first;
    for (; seed < chosen.end && failures < 5; seed++) {
        /* The last of these names a case that crashes. */
        printf("%" PRIu64 "%c", seed, seed % 20 == 0 ? '\n' : ' ');
        fflush(stdout);
        ref_case *c = argc == 5 ? picture_case_for(seed) : case_for(seed);
        failures += !passes(gpu, c);
        ref_case_destroy(c);
    }
    printf("\n%d of %" PRIu64 " cases failed\n", failures, seed - chosen.first);
    restride_gpu_close(gpu);
    return failures > 0;
}
