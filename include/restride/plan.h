/*
 * A plan is a conversion worked out for one pair of tensor descriptions. It is immutable and holds
 * no buffers, so any number of threads may run it at once, on any buffers.
 */
#ifndef RESTRIDE_PLAN_H
#define RESTRIDE_PLAN_H

#include <restride/layout.h>
#include <restride/steps.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct restride_plan restride_plan;

/* A buffer that is read, and one that is written. Sizes are in bytes. */
typedef struct restride_input {
    const void *data;
    size_t size;
} restride_input;

typedef struct restride_output {
    void *data;
    size_t size;
} restride_output;

/* Streaming stores bypass the cache: faster for a large result, slower for whoever reads a small
 * one. */
typedef enum restride_stores {
    RESTRIDE_STORES_AUTO = 0, /* by the size of the job and of the cache */
    RESTRIDE_STORES_CACHED = 1,
    RESTRIDE_STORES_STREAMING = 2
} restride_stores;

typedef struct restride_plan_options {
    size_t struct_size;
    restride_overflow overflow; /* for the cast to the destination's type, if it differs */
    int measure_loss;           /* lets runs fill a restride_loss */
    restride_stores stores;
    const char *isa; /* an available instruction set to use instead of restride_isa() */

    /*
     * The plan is only for the functions of gpu.h. It is made without the CPU's schedule, which
     * saves time and memory, and the functions that run on the CPU refuse it.
     */
    int for_device;

    /*
     * The caches to plan for, in bytes, where the system does not describe them or the host knows
     * better. Each 0 keeps what the library has found. They change the speed, and never the result.
     */
    size_t core_cache; /* the most that one core can count on: its share of the second level */
    size_t last_cache; /* the last level */
    size_t cache_line; /* a power of two from 16 to 256 */
} restride_plan_options;

#define RESTRIDE_PLAN_OPTIONS(...)                                                                 \
    {                                                                                              \
        .struct_size = sizeof(restride_plan_options), __VA_ARGS__                                  \
    }

/* `steps`, `destination` and `options` may each be NULL, for none and the defaults. */
RESTRIDE_API restride_status restride_plan_create(const restride_tensor *source,
                                                  const restride_steps *steps,
                                                  const restride_tensor *destination,
                                                  const restride_plan_options *options,
                                                  restride_plan **plan, restride_error *error);

/* NULL is ignored. */
RESTRIDE_API void restride_plan_destroy(restride_plan *plan);

/* The two sides, with everything that was left open filled in. They belong to the plan. */
RESTRIDE_API const restride_layout *restride_plan_source(const restride_plan *plan);
RESTRIDE_API const restride_layout *restride_plan_destination(const restride_plan *plan);

/*
 * Some descriptions are valid, but more often than not mean something other than what was meant.
 * This gives the plan's warning number `index`, from 0, which says how the description was read and
 * how to spell it safely; or NULL if there are no more. The text belongs to the plan.
 */
RESTRIDE_API const char *restride_plan_warning(const restride_plan *plan, int index);

/* Whether runs leave some of the destinations' elements as they were, for RESTRIDE_PAD_KEEP. */
RESTRIDE_API int restride_plan_keeps_elements(const restride_plan *plan);

/* Writes the plan's loops, tiles and kernels for a person to read. Returns a length as snprintf
 * does. */
RESTRIDE_API size_t restride_plan_describe(const restride_plan *plan, char *text, size_t capacity);

/*
 * Runs the plan, on the built-in pool if the job is large enough to gain by it. Every destination
 * element is written, padding too, and nothing outside the two buffers is touched. Buffers need no
 * alignment. They may be the same memory, as long as no element that is read is also written; a
 * plan with a take counts as reading all of its source. All is checked before the first byte is
 * written; only RESTRIDE_ERROR_OVERFLOW and the refusals of quantizing.h come later, and leave the
 * destination's contents unspecified.
 *
 * A run allocates nothing (but the pool's threads, once) and uses at most 64 KiB of stack
 * (68 KiB on Windows, where each call saves more registers).
 */
RESTRIDE_API restride_status restride_plan_run(const restride_plan *plan, const void *source,
                                               size_t source_size, void *destination,
                                               size_t destination_size, restride_error *error);

/*
 * Runs share `part` of `part_count` on the calling thread, for a host with a pool of its own. The
 * parts are about even, may be empty, and can run in any order or all at once.
 */
RESTRIDE_API restride_status restride_plan_run_part(const restride_plan *plan, const void *source,
                                                    size_t source_size, void *destination,
                                                    size_t destination_size, int part,
                                                    int part_count, restride_error *error);

/*
 * What casts and quantization did to the values. Runs add to it, so start from RESTRIDE_LOSS and
 * give each concurrent run its own. A value is counted at each step that harms it.
 */
typedef struct restride_loss {
    size_t struct_size;
    int64_t overflowed; /* wrapped around, or became infinity or NaN */
    int64_t saturated;  /* out of range, and clamped */
    int64_t zeroed;     /* was not zero, and became zero */
    int64_t nans;       /* was NaN */

    /*
     * The largest absolute difference that one step made between two finite values; quantized
     * results are compared dequantized. If it is not 0, the rest says where: the row-major index in
     * the source's logical shape (the lowest, among equals; -1 for a pad's value, and after a step
     * of pictures.h that makes pixels), and the value before and after that step.
     */
    double largest_error;
    int64_t largest_index;
    double largest_before;
    double largest_after;
    int64_t largest_source; /* the number of that source, in a plan with several */
} restride_loss;

#define RESTRIDE_LOSS                                                                              \
    {                                                                                              \
        sizeof(restride_loss), 0, 0, 0, 0, 0, 0, 0, 0, 0                                           \
    }

/* Adds `more` to `total`, as a run would have. The order of such merges does not matter. */
RESTRIDE_API restride_status restride_loss_merge(restride_loss *total, const restride_loss *more,
                                                 restride_error *error);

typedef struct restride_run_options {
    size_t struct_size;
    int threads; /* at most this many; 0 is restride_default_threads() */
    int part;
    int part_count;      /* 0 or 1 runs the whole plan; a part runs on the calling thread */
    restride_loss *loss; /* needs a plan made with `measure_loss` */

    /*
     * If set, it is asked on the calling thread before the run, and again after every 16 MiB or so
     * unless the run is a part. Once it returns non-zero, the run ends with
     * RESTRIDE_ERROR_CANCELLED and leaves the destination's contents unspecified.
     */
    int (*should_cancel)(void *context);
    void *cancel_context;
} restride_run_options;

#define RESTRIDE_RUN_OPTIONS(...)                                                                  \
    {                                                                                              \
        .struct_size = sizeof(restride_run_options), __VA_ARGS__                                   \
    }

/* restride_plan_run with options, which may be NULL. */
RESTRIDE_API restride_status restride_plan_run_with(const restride_plan *plan, const void *source,
                                                    size_t source_size, void *destination,
                                                    size_t destination_size,
                                                    const restride_run_options *options,
                                                    restride_error *error);

typedef enum restride_window_buffer {
    RESTRIDE_WINDOW_IN_PLACE = 0, /* runs write their part of the whole destination */
    RESTRIDE_WINDOW_ALONE = 1     /* runs write a dense array of the window's own size */
} restride_window_buffer;

/*
 * Makes a plan for one window of the destination: `size[i]` indices from `begin[i]` along each
 * stored axis. It reads only the source ranges that it needs, and takes a source buffer that ends
 * after the last of them. `plan` must be a whole plan, and must outlive the window, whose layouts
 * are still the whole tensors'.
 */
RESTRIDE_API restride_status restride_plan_window(const restride_plan *plan, int stored_rank,
                                                  const int64_t *begin, const int64_t *size,
                                                  restride_window_buffer buffer,
                                                  restride_plan **window, restride_error *error);

/*
 * Calls `visit` with byte ranges that cover every source element that the plan's result depends
 * on, until it returns non-zero. They come in no set order and may overlap. (A run may also load,
 * and ignore, bytes that lie between them.)
 */
RESTRIDE_API void restride_plan_source_ranges(const restride_plan *plan,
                                              int (*visit)(void *context, int64_t offset,
                                                           int64_t size),
                                              void *context);

/*
 * Where restride_plan_stream finds and puts bytes. Offsets are those that the two buffers would
 * have. A callback transfers all `size` bytes, or fills `error` (never NULL) and returns a failure,
 * which ends the run. Both are called on the caller's thread.
 */
typedef struct restride_stream {
    size_t struct_size;
    restride_status (*read)(void *context, int64_t offset, void *data, size_t size,
                            restride_error *error);
    restride_status (*write)(void *context, int64_t offset, const void *data, size_t size,
                             restride_error *error);
    void *context;
    int write_in_order; /* each write starts where the last one ended, as a pipe needs */
    size_t memory;      /* the most to use for buffers; 0 is 32 MiB */
    void *buffer;       /* `memory` bytes of the caller's to use for them; NULL allocates */

    /*
     * Both or neither: a scratch file that starts empty, is written at any offset, and is read
     * where it was written. Some conversions, such as a transposition that is written in order,
     * would read their source again for each window. With a scratch file these take two or more
     * passes instead, each of which stores the tensor once. Other conversions never call these.
     */
    restride_status (*read_scratch)(void *context, int64_t offset, void *data, size_t size,
                                    restride_error *error);
    restride_status (*write_scratch)(void *context, int64_t offset, const void *data, size_t size,
                                     restride_error *error);

    /*
     * For the plans of buffers.h. Each list of contexts has one for every source or destination,
     * which `read` or `write` gets in place of `context`; a plan with just one needs no list.
     * Destinations are written one after another. Operands stay in memory.
     */
    void *const *source_contexts;
    void *const *destination_contexts;
    int operand_count;
    const restride_input *operands;
} restride_stream;

#define RESTRIDE_STREAM(...)                                                                       \
    {                                                                                              \
        .struct_size = sizeof(restride_stream), __VA_ARGS__                                        \
    }

/*
 * Runs a whole plan window by window through bounded buffers, for tensors larger than memory. Each
 * destination byte is written once. The destination cannot have strides of the caller's own, and
 * `options`, which may be NULL, cannot ask for a part. Apart from the callbacks it uses at most
 * 64 KiB of stack. A plan whose threads need a workspace (buffers.h) holds its sources and results
 * whole, so `memory` is 0 or has room for them. A plan that is only faster with a workspace runs
 * whole if `memory` has room for all three, and there is no `buffer`.
 */
RESTRIDE_API restride_status restride_plan_stream(const restride_plan *plan,
                                                  const restride_stream *stream,
                                                  const restride_run_options *options,
                                                  restride_error *error);

#ifdef __cplusplus
}
#endif

#endif
