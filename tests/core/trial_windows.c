/* The ways to run a case that see only part of it at a time: windows and streams. */
#include "trial.h"

#include <inttypes.h>

typedef struct window {
    int64_t begin[REF_MAX_ENTRIES];
    ref_shape size;
} window;

/* The source as a reader that fetched only the reported ranges would have it. */
typedef struct fetched {
    const guarded *whole;
    uint8_t *bytes;
    int64_t end;
    bool strays;
} fetched;

static window choose_window(trial *t, const char *kind)
{
    window w = {.size = t->c->destination.stored};
    char text[sizeof t->way] = "";
    size_t used = 0;
    for (int i = 0; i < w.size.rank; i++) {
        int64_t extent = w.size.extent[i];
        if (ref_below(&t->random, w.size.rank + 1) < 2) {
            w.begin[i] = ref_between(&t->random, 0, extent - 1);
            int64_t least = extent > 0 && !ref_one_in(&t->random, 20);
            w.size.extent[i] = ref_between(&t->random, least, extent - w.begin[i]);
        }
        if (used < sizeof text)
            used += (size_t)snprintf(text + used, sizeof text - used, " %" PRId64 "+%" PRId64,
                                     w.begin[i], w.size.extent[i]);
    }
    trial_begin(t, "window %s%s", kind, text);
    return w;
}

static int fetch(void *context, int64_t offset, int64_t size)
{
    fetched *f = context;
    f->strays = offset < 0 || size <= 0 || offset + size > (int64_t)f->whole->size;
    if (f->strays)
        return 1;
    memcpy(f->bytes + offset, f->whole->data + offset, (size_t)size);
    f->end = offset + size > f->end ? offset + size : f->end;
    return 0;
}

/* Gives the window's elements their expected values in `ideal`, and free NaNs theirs in `actual`.
 */
static void expect_window(const trial *t, const window *w, const ref_storage *storage,
                          bool in_place, uint8_t *ideal, uint8_t *actual)
{
    const ref_storage *whole = &t->c->destination;
    int64_t count = ref_shape_count(&w->size);
    int64_t at[REF_MAX_ENTRIES] = {0};
    int64_t in_whole[REF_MAX_ENTRIES];
    for (int64_t n = 0; n < count; n++, ref_advance(&w->size, at)) {
        for (int i = 0; i < w->size.rank; i++)
            in_whole[i] = w->begin[i] + at[i];
        int64_t position = ref_stored_position(whole, in_whole);
        ref_element element = ref_load(whole, t->expected->bytes, position);
        if (!in_place)
            position = n * (storage->element_size ? storage->element_size : 1);
        ref_store(storage, ideal, position, element);
        if (t->expected->nan_count > 0 && ref_is_nan(whole->type, element.bits) &&
            ref_is_nan(whole->type, ref_load(storage, actual, position).bits))
            ref_store(storage, actual, position, element);
    }

    /* A window that reaches the spare half of the last byte may clear it, as a whole run does. */
    int64_t last = storage->bytes - 1;
    if (storage->element_size == 0 && ref_shape_count(&storage->stored) % 2 == 1 &&
        !storage->has_own_strides && (!in_place || actual[last] >> 4 == 0))
        ideal[last] &= 0x0F;
}

static bool run_window(trial *t, const window *w, const restride_plan *plan, bool in_place,
                       const fetched *f)
{
    ref_storage storage = t->c->destination;
    if (!in_place)
        ref_storage_make_dense(&storage, &w->size);
    size_t size = (size_t)storage.bytes;
    guarded source = guarded_create(f->bytes, (size_t)f->end, GUARD_AFTER);
    guarded actual = guarded_create(t->dirt, size, (guarded_end)ref_below(&t->random, 2));
    uint8_t *ideal = memcpy(ref_allocate(storage.bytes, 1), t->dirt, size);

    bool passes = true;
    if (trial_run_plan(t, plan, &source, &actual, NULL) != RESTRIDE_OK)
        passes = trial_fail(t, "%s", error.message);
    else if (!guarded_is_intact(&actual))
        passes = trial_fail(t, "a byte outside the destination was written");
    expect_window(t, w, &storage, in_place, ideal, actual.data);
    if (passes && memcmp(ideal, actual.data, size) != 0) {
        size_t i = 0;
        while (ideal[i] == actual.data[i])
            i++;
        passes = trial_fail(t, "byte %zu of %zu is %02x, not %02x; it was %02x", i, size,
                            actual.data[i], ideal[i], t->dirt[i]);
    }
    free(ideal);
    guarded_destroy(&actual);
    guarded_destroy(&source);
    return passes;
}

bool trial_run_window(trial *t, restride_window_buffer kind)
{
    bool in_place = kind == RESTRIDE_WINDOW_IN_PLACE;
    window w = choose_window(t, in_place ? "in place" : "alone");
    restride_plan *plan = NULL;
    if (restride_plan_window(t->plan, w.size.rank, w.begin, w.size.extent, kind, &plan, &error) !=
        RESTRIDE_OK)
        return trial_fail(t, "%s", error.message);

    fetched f = {.whole = &t->sources[GUARD_AFTER], .bytes = ref_allocate(t->c->source.bytes, 1)};
    ref_random_bytes(&t->random, f.bytes, f.whole->size);
    restride_plan_source_ranges(plan, fetch, &f);
    bool passes = f.strays ? trial_fail(t, "a source range is empty or outside the buffer")
                           : run_window(t, &w, plan, in_place, &f);
    free(f.bytes);
    restride_plan_destroy(plan);
    return passes;
}

typedef struct files {
    const guarded *source;
    const guarded *destination;
    uint8_t *written;
    int64_t next; /* where a write in order must start; -1 if the order is free */
    size_t memory;
} files;

static restride_status stream_fault(restride_error *out, const char *fault, int64_t offset,
                                    size_t size)
{
    out->status = RESTRIDE_ERROR_IO;
    snprintf(out->message, sizeof out->message, "%s: %zu bytes at %" PRId64, fault, size, offset);
    return RESTRIDE_ERROR_IO;
}

static restride_status read_source(void *context, int64_t offset, void *data, size_t size,
                                   restride_error *out)
{
    const files *f = context;
    if (offset < 0 || (size_t)offset + size > f->source->size || size > f->memory)
        return stream_fault(out, "a read is outside the source or too large", offset, size);
    memcpy(data, f->source->data + offset, size);
    return RESTRIDE_OK;
}

static restride_status write_destination(void *context, int64_t offset, const void *data,
                                         size_t size, restride_error *out)
{
    files *f = context;
    if (offset < 0 || (size_t)offset + size > f->destination->size || size > f->memory)
        return stream_fault(out, "a write is outside the destination or too large", offset, size);
    if (memchr(f->written + offset, 1, size))
        return stream_fault(out, "a byte is written twice", offset, size);
    if (f->next >= 0 && offset != f->next)
        return stream_fault(out, "a write is out of order", offset, size);
    memset(f->written + offset, 1, size);
    memcpy(f->destination->data + offset, data, size);
    if (f->next >= 0)
        f->next += (int64_t)size;
    return RESTRIDE_OK;
}

bool trial_run_stream(trial *t)
{
    const ref_case *c = t->c;
    bool in_order = ref_one_in(&t->random, 2);
    int64_t share = (c->source.bytes + c->destination.bytes) / ref_between(&t->random, 1, 30);
    if (t->plan->bands)
        share = c->source.bytes + c->destination.bytes;
    if (t->plan->passes && ref_one_in(&t->random, 2))
        share = c->source.bytes + c->destination.bytes + rsd_best_workspace_size(t->plan, 1);
    files f = {.source = &t->sources[GUARD_AFTER],
               .destination = &t->destinations[GUARD_AFTER],
               .written = ref_allocate(c->destination.bytes, 1),
               .next = in_order ? c->destination.offset : -1,
               .memory = (size_t)share + 256};
    trial_begin(t, "streamed%s through %zu bytes", in_order ? " in order" : "", f.memory);

    memcpy(f.destination->data, t->dirt, f.destination->size);
    restride_stream stream =
        RESTRIDE_STREAM(.read = read_source, .write = write_destination, .context = &f,
                        .memory = f.memory, .write_in_order = in_order,
                        .operand_count = t->operand_count, .operands = t->operand_list);
    restride_status status = restride_plan_stream(t->plan, &stream, NULL, &error);
    free(f.written);
    return trial_judge(t, status, f.destination->data);
}
