/* What the kernel writer is asked for, and what it gives. */
#ifndef RSD_GPU_WRITE_REQUEST_H
#define RSD_GPU_WRITE_REQUEST_H

#include "api/plan.h"

#include <restride/gpu.h>

enum {
    RSG_THREADS = 256, /* in a block */
    RSG_VECTOR = 16,   /* bytes in the widest access */
    RSG_WORD = 4,      /* bytes in the narrowest with which a warp takes a whole line */
    RSG_LINE = 128,    /* bytes */
    RSG_GRAIN =
        256, /* bytes that arrays in the workspace, and shifts of a buffer, are aligned to */
    RSG_MAX_ARGUMENTS = 128
};

/* What exact results need of a device. */
typedef enum rsg_need {
    RSG_NEEDS_F64 = 1,
    RSG_NEEDS_SUBNORMALS = 2, /* in f32 */
    RSG_NEEDS_DIVISION = 4    /* in f32, correctly rounded */
} rsg_need;

typedef enum rsg_argument_kind {
    RSG_NO_BUFFER,
    RSG_SOURCE, /* these three have a `number` among the run's buffers of their kind */
    RSG_DESTINATION,
    RSG_OPERAND,
    RSG_WORKSPACE,
    RSG_PARAMETERS, /* the program's */
    RSG_RECORDS,
    RSG_VALUE, /* these two are of 64 bits, and no buffers */
    RSG_SINGLE /* the bits of the single with that `number`, which the host reads in each run */
} rsg_argument_kind;

/* What a launch passes to its kernel. */
typedef struct rsg_argument {
    rsg_argument_kind kind;
    int number;
    uint64_t value;
} rsg_argument;

static inline bool rsg_is_buffer(rsg_argument argument)
{
    return argument.kind != RSG_VALUE && argument.kind != RSG_SINGLE;
}

/* An array that a launch reads or writes, which starts `shift` bytes into a buffer. */
typedef struct rsg_end {
    rsg_argument buffer;
    int64_t shift;
} rsg_end;

/* A job, and the concats that it is a piece of. */
typedef struct rsg_lineage {
    const rsd_job *job;
    const struct rsg_lineage *joined; /* or NULL */
    int piece;                        /* its number in that one's concat */
} rsg_lineage;

/* One job's share of a destination. */
typedef struct rsg_request {
    const rsd_job *job;
    const rsg_lineage *joined; /* with `piece`, as in a lineage */
    int piece;
    const rsd_window *window;
    const rsd_boxes *boxes; /* NULL if each element is to be traced */
    bool source_is_moved;   /* only the boxes know where it lies, and not the job's chain */
    restride_gpu_target target;
    const char *name;

    /* By RSD_DESTINATION and RSD_SOURCE. */
    rsg_end ends[2];
    int alignment[2];
    bool
        has_shifts; /* as arguments, so that launches which differ only in those share their code */

    bool embeds_parameters;
    const rsd_operand_list *operands;
    const bool *is_on_host; /* by operand */
    int64_t figures_at;     /* in the workspace: those of the job's recoder */
} rsg_request;

/* The kernel's first two arguments are the source and the destination. */
typedef struct rsg_program {
    const char *text, *name;
    int64_t blocks;
    unsigned needs;
    int argument_count;
    rsg_argument *arguments;

    const uint32_t *parameters; /* none if they are embedded */
    int64_t parameter_count;

    const rsd_job *audited; /* if not NULL, each block leaves an rsg_record of that job's stages */
    int64_t first_index;    /* in the source, from which the records count */
} rsg_program;

/* Fails if it is none, or if this process cannot use any. */
void rsg_check_target(rsd_context *cx, restride_gpu_target target);

/* Checks the caller's arguments. The request is for the job of the plan's first destination. */
rsg_request rsg_request_for(rsd_context *cx, const restride_plan *plan, restride_gpu_target target,
                            const restride_gpu_kernel_options *options);

/* A job that starts at a concat reads nothing. */
static inline bool rsg_reads_packed(const rsd_job *job)
{
    return job->source && job->source->element.packed;
}

/* The bytes that each of a recoder's figures takes in the workspace. */
static inline int64_t rsg_figure_bytes(const rsd_recoder *recoder)
{
    return rsd_round_up(recoder->groups.count * (int64_t)sizeof(float), RSG_GRAIN);
}

#endif
