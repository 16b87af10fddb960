/* A task says how one box is run. schedule.h has the whole picture. */
#ifndef RSD_SCHEDULE_TASK_H
#define RSD_SCHEDULE_TASK_H

#include "job/job.h"
#include "schedule/moves/move.h"

enum {
    RSD_SCRATCH_BYTES = 26 << 10, /* on each thread's stack; most of a first-level cache */
    RSD_MAX_BUNDLE = 16,          /* tasks; the hardware reads ahead in no more places than that */
    RSD_GATHERED_LANES = 8,       /* on each side of a shuffle that stands in for a gather */
    RSD_MOST_ROWS_AHEAD = 64,     /* that a gather prefetches */
    RSD_TILE_SHAPES = 4           /* at most two loops end in a short tile */
};

/* Stages as they run, with neighbours fused. Only their routines, parameters and audits count. */
typedef struct rsd_fused_stages {
    int count;
    const rsd_stage **stages;
} rsd_fused_stages;

static inline bool rsd_is_audited(const rsd_fused_stages *fused)
{
    for (int i = 0; i < fused->count; i++) {
        if (fused->stages[i]->audit)
            return true;
    }
    return false;
}

/* The array that picks a row of a lookup's table for each element; or 0. */
static inline int rsd_operand_of_table_rows(const rsd_fused_stages *fused)
{
    for (int i = 0; i < fused->count; i++) {
        if (fused->stages[i]->table)
            return fused->stages[i]->parameters[RSD_TABLE_ROW].operand;
    }
    return 0;
}

/* Of a box that transposes 4-bit elements as bytes; see pairs.h. */
typedef struct rsd_crossing {
    int64_t stride; /* in the destination, of the loop over the two rows; 0 in any other box */
    int side;       /* whose rows are crossed: before the move, or after it */
} rsd_crossing;

static inline bool rsd_is_crossed(const rsd_crossing *crossing, const rsd_loop *loop)
{
    return crossing->stride != 0 && rsd_abs(loop->stride[RSD_DESTINATION]) == crossing->stride;
}

/* What all the tiles of a box have in common. A mask has a bit for each operand. */
typedef struct rsd_box_traits {
    const rsd_job *job;
    const rsd_machine *machine;
    rsd_fused_stages fused;
    const rsd_shortcut *shortcut;    /* for the tiles whose runs suit it; or NULL */
    const rsd_indirection *gathered; /* the take that each tile starts with; see takes.h */
    int64_t index_step;              /* the entries from one of a tile's indices to the next */
    int in_width, out_width;
    bool in_packed, out_packed;
    rsd_crossing crossing;
    rsd_tail tail;
    uint32_t parameter_mask; /* the arrays that the stages read */
    uint32_t decoded_mask;   /* those of them that are not f32 */
    uint32_t varies_by_tile; /* the operands that move from a tile to the next */
    bool starts_on_line;     /* in the destination, whenever it runs */
    rsd_store_mode stores;
    rsd_surroundings surroundings; /* of a tile in the destination */
    int32_t staged_bytes;          /* at the front of scratch, which a bundle keeps for itself */
    bool uses_scratch;             /* its tiles are sized to fit there */
    bool repeats; /* a tile has the same contents as the one before it, and no audit counts them */
    bool is_tiny; /* it runs once, and is too small to repay a choice among moves */
    bool repays_search;  /* the box is large enough for slower planning */
    bool repays_detour;  /* and for the search for one */
    int32_t hoped_bytes; /* if not 0, its tiles have this size, in the hope that their ops fit */
} rsd_box_traits;

/* Whether its tiles convert or gather, which costs far more than moving them. */
static inline bool rsd_works_on_values(const rsd_box_traits *traits)
{
    return traits->fused.count > 0 || traits->gathered;
}

/* Whether it has just one kernel that widens its values, which is as fast as a copy. */
static inline bool rsd_only_widens(const rsd_box_traits *traits)
{
    return !traits->gathered && traits->fused.count == 1 && traits->in_width < traits->out_width;
}

/* Whether a table of its results would have just 16 entries, of a byte each. */
static inline bool rsd_tabulates_nibbles(const rsd_box_traits *traits)
{
    return traits->in_packed && traits->out_width == 1;
}

enum {
    RSD_SCRATCH = -1,
    RSD_TAIL = -2
};

/* Where a tile op finds one of its arrays. */
typedef struct rsd_site {
    int operand; /* the tile's position in that operand; or RSD_SCRATCH, or the RSD_TAIL's value */
    int32_t offset; /* from there */
} rsd_site;

typedef enum rsd_tile_op_kind {
    RSD_OP_MOVE,
    RSD_OP_GATHER, /* a move whose kernel gets the rows that the tile's indices name */
    RSD_OP_UNPACK, /* runs of 4-bit elements, to a byte each */
    RSD_OP_PACK,
    RSD_OP_DECODE, /* a run of a parameter's values, to f32 */
    RSD_OP_CONVERT
} rsd_tile_op_kind;

/* Runs of elements that pass the stages. The first of the op's loops leads from run to run. */
typedef struct rsd_conversion {
    const rsd_shortcut *shortcut; /* does all the stages; or NULL */
    bool tabulates;        /* the stages run on all 256 codes, and the elements are looked up */
    bool nontemporal;      /* its last kernel stores past the cache */
    int64_t chunk;         /* the most elements that pass the stages together */
    const rsd_site *sites; /* by operand */
    uint32_t varying;      /* a bit for each operand that moves within a run */
    int run_loop_count;    /* the loops that make up a run, for an audit to find an index */
    const rsd_loop *run_loops;
} rsd_conversion;

/* One kernel, called over all of a tile. */
typedef struct rsd_tile_op {
    rsd_tile_op_kind kind;
    bool is_detour;
    int parameter; /* if not 0, it makes that operand ready, unless the last tile has left it so */
    rsd_site ends[2];

    /* Any other op has just the name, the loops, n[0] elements in a run and n[1] runs at once. */
    rsd_move move;
    const rsd_conversion *conversion;
} rsd_tile_op;

typedef struct rsd_pipeline {
    int count;
    rsd_tile_op *ops;
    int64_t rounds;         /* of prefetches that its kernels make */
    bool ends_from_scratch; /* so a tile that repeats needs only the last op */
    bool outgrows_scratch;  /* only where the traits have hoped_bytes */
} rsd_pipeline;

/* What a loop of tiles is like at the far end of its box. */
typedef struct rsd_edge {
    int macrotile_loop; /* the loop of macrotiles along the same axis, or -1 */
    int64_t count;      /* of tiles in the last macrotile */
    int shape;          /* added to the last tile's choice of pipeline */
} rsd_edge;

/* A macrotile's lines, from its first element in RSD_DESTINATION and RSD_SOURCE. */
typedef struct rsd_line_list {
    const rsd_prefetch_pattern *patterns;
    int64_t turns; /* at least one */
} rsd_line_list;

/* The macrotiles at the far end of a loop may be smaller than the rest. */
typedef struct rsd_macrotile_shape {
    int64_t rounds;         /* of prefetches that its kernels make */
    rsd_line_list lines[2]; /* for any macrotile, and for one that starts on a line on both sides */
} rsd_macrotile_shape;

typedef struct rsd_prefetching {
    bool nearest;
    int edge_count;
    int edges[2];                  /* the loops of macrotiles whose last one counts as smaller */
    rsd_macrotile_shape shapes[4]; /* by a bit for each of them */
} rsd_prefetching;

/* Tasks that fill periods together; see bundles.h. */
typedef struct rsd_bundle {
    int count;
    bool streams, packs; /* from scratch; otherwise its tasks write the destination themselves */
    bool prefetches;
    bool has_whole_lines; /* each of its tasks has, if the periods start on a line */
    int64_t tile_size[2]; /* in addresses: of a tile, and of the last; pipelines go alike */
    rsd_prefetch_pattern reads[RSD_MAX_BUNDLE]; /* from each tile's source; or of no turns */
} rsd_bundle;

typedef struct rsd_task {
    rsd_box box;
    rsd_box_traits traits;
    const rsd_loop *tiled_loops;     /* the box's loops as tiles see them; see takes.h */
    int destination;                 /* its number among the schedule's regions */
    const int64_t *tile, *macrotile; /* extents along the box's loops */

    int macrotile_loop_count, tile_loop_count;
    rsd_loop *macrotile_loops, *tile_loops;
    rsd_edge *edges; /* by tile loop */
    int64_t macrotile_count, tiles_in_macrotile;

    int shape_count; /* of its tiles; not set in a bundle, whose tasks have two pipelines */
    rsd_pipeline pipelines[RSD_TILE_SHAPES];
    const rsd_prefetching *prefetching; /* or NULL */
    bool is_solitary;         /* it shares no lines with other tasks, so it need not take turns */
    const rsd_bundle *bundle; /* that starts with this task; or NULL */

    /* See phases.h. */
    unsigned idle_phases;     /* a mask of those in which other tasks do its work */
    const int64_t *lane_step; /* by operand, if a run shifts it to a line; or NULL */
} rsd_task;

/* Whether any of the box's takes is resolved for each macrotile, and not by a gather. */
static inline bool rsd_resolves_takes(const rsd_task *task)
{
    return task->box.indirection && (!task->traits.gathered || task->box.indirection->next);
}

static inline bool rsd_is_one_tile(const rsd_task *task)
{
    return task->macrotile_loop_count + task->tile_loop_count == 0;
}

#endif
