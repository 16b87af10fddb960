/*
 * What the parts of the kernel writer share. A kernel takes one of three forms:
 *
 *   tiles  each box has code of its own, and a block moves one tile of it
 *   trace  a thread follows a few elements back through the chain
 *   list   a thread finds one element in a table of boxes
 *
 * The last two serve where boxes are many, or share bytes of a packed destination. forms.c says
 * where else a trace is quicker.
 */
#ifndef RSG_WRITE_WRITER_H
#define RSG_WRITE_WRITER_H

#include "gpu/write/code.h"
#include "gpu/write/dialect.h"
#include "gpu/write/request.h"

typedef struct rsg_writer {
    rsd_context *cx;
    const rsg_request *request;
    const rsd_job *job;
    const rsg_dialect *dialect;
    rsg_code *code;
    rsg_program program;

    /* In these an array's operand counts values, from the first that is in the parameters. */
    rsd_boxes boxes;
    bool wide; /* indices take 64 bits */
    int64_t shifts[2];

    /* Where things start among the parameters' words. */
    int64_t array_words[RSD_MAX_OPERANDS];
    int64_t *table_words; /* by stage */
    int64_t *fill_words;  /* by fill, if it has several values */

    /* Expressions of values that serve all elements. */
    const char **singles;     /* two for each stage, as f32; NULL where it has an array */
    const char **fill_values; /* by fill, as bits */

    /* The kernel's arguments beside its ends, its parameters and its records. */
    int extra_count;
    struct rsg_extra *extras;

    /* What the form's functions take beside their own arguments: declared, and passed. */
    const char *declared, *passed;
} rsg_writer;

typedef struct rsg_extra {
    rsg_argument argument;
    const char *name;
} rsg_extra;

/* parameters.c: sets all the above that the forms read, and the program's parameters. */
void rsg_lay_out_parameters(rsg_writer *w, bool traces);

/* Makes room at the end of the parameters. */
uint32_t *rsg_add_parameters(rsg_writer *w, int64_t count);

/* The addresses that an operand of the job has for each of its values. */
int64_t rsg_unit_of_operand(const rsd_job *job, int operand);

/* What an operand of a job that joins the request's is in that. */
static inline int rsg_own_operand(const rsg_writer *w, const rsd_job *joining, int operand)
{
    const int own = w->job->map.operand_count - joining->map.operand_count;
    return operand < RSD_FIRST_PARAMETER ? operand : operand + own;
}

static inline int rsg_parameter_count(const rsd_stage *stage)
{
    if (stage->kind == RSD_STAGE_AFFINE || stage->kind == RSD_STAGE_QUANTIZE)
        return 2;
    return stage->kind == RSD_STAGE_LOOKUP ? 1 : 0;
}

/* arrays.c: makes it an argument of the kernel, if it is not yet, and returns its name. */
const char *rsg_take_argument(rsg_writer *w, rsg_argument argument);

/* The same for whatever buffer an array is read from, unless it lies in the plan. */
void rsg_take_array(rsg_writer *w, const rsd_array *array);

/*
 * Expressions for entry `index` of an array, which starts at `word` if it lies in the plan: its
 * bits, or its value as f32.
 */
const char *rsg_read_bits(const rsg_writer *w, const rsd_array *array, int64_t word,
                          const char *index);
const char *rsg_read_number(const rsg_writer *w, const rsd_array *array, int64_t word,
                            const char *index);

/* The same for entries of `width` bytes among the parameters, where each starts a word. */
const char *rsg_read_words(const rsg_writer *w, int64_t word, int width, const char *index);

/* The same for an entry of an operand of any integer type, with its sign. */
const char *rsg_read_integer(const rsg_writer *w, const rsd_array *array, const char *entry);

/* The same for the index, from the start of an axis of `extent`, that a take's entry holds. */
const char *rsg_read_index(const rsg_writer *w, int operand, const char *entry, int64_t extent);

/* The functions that those expressions call, apart from the decoders. */
void rsg_write_array_functions(rsg_writer *w);

/* stages.c */
unsigned rsg_needs_of(const rsg_request *request);
void rsg_write_stages(rsg_writer *w);

/* Whether any box has this fill. */
bool rsg_writes_fill(const rsg_writer *w, int fill);

/* The width of the values that pass the stages from this one on. */
int rsg_width_before(const rsd_job *job, int stage);

/* The width of what is read from the source, in the engine's units. */
int rsg_source_width(const rsd_job *job);

/*
 * The expression for a destination element. `x` is the source's, for fill 0; `at` has an expression
 * for each operand's address.
 */
const char *rsg_result(const rsg_writer *w, int fill, const char *x, const char *const *at);

/* The forms. Each writes its functions, sets the program's blocks, and says what to call. */
typedef struct rsg_calls {
    int64_t shared_bytes;
    const char *before_barrier; /* or NULL */
    const char *last;
} rsg_calls;

/* program.c: all that lies around a form's functions, which are written between the last two. */
rsg_writer rsg_new_writer(rsd_context *cx, const rsg_request *request);
void rsg_start_kernel(rsg_writer *w);
rsg_program rsg_finish_kernel(rsg_writer *w, rsg_calls calls);

/* tile_code.c */
typedef struct rsg_tiling rsg_tiling;
rsg_calls rsg_write_tiles(rsg_writer *w, const rsg_tiling *tilings);

/* trace.c, list.c. The table is made before any code is written, since it is a parameter. */
typedef struct rsg_table {
    int64_t first_word, size;
    int loop_count;
} rsg_table;

rsg_calls rsg_write_trace(rsg_writer *w);

/* A word, or one wider element; 0 if the destination makes a trace store each element alone. */
int rsg_bytes_of_traced_store(const rsg_writer *w);

rsg_table rsg_make_table(rsg_writer *w);
rsg_calls rsg_write_list(rsg_writer *w, rsg_table table);

/* units.c: a job without stages, from which a kernel that is no job's takes its unit's width. */
rsd_job *rsg_moving_job(rsd_context *cx, int width);

/* load_unit and store_unit, for addresses that are multiples of each side's `grain`. */
void rsg_write_unit_access(rsg_writer *w, const int64_t grain[2]);

/* The largest power of two that divides a number that is not 0. */
static inline int64_t rsg_low_bit(int64_t number)
{
    return number & -number;
}

#endif
