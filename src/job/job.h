/*
 * A job is a conversion as data: a map that says where each element comes from (index/box.h), and
 * the stages that its value passes on the way. It knows no tiles and no processor. compose.h says
 * how jobs are made.
 */
#ifndef RSD_JOB_JOB_H
#define RSD_JOB_JOB_H

#include "index/box.h"
#include "job/operands.h"
#include "job/picture_map.h"
#include "layout/layout.h"

enum {
    /* A run with its tail is never divided, so it has to fit in a tile with all its parameters. */
    RSD_MAX_PADDED_OPERANDS = 16
};

/* What a pad holds: `count` values, which have yet to pass the stages from `stage` on. */
typedef struct rsd_fill {
    const char *bytes;        /* with neither of these two, the destination stays as it is */
    const rsd_array *operand; /* that each run has the values in */
    int64_t count;
    int stage;
} rsd_fill;

/*
 * Without a concat, a destination has one job. With one, the destination's job starts there, and
 * each piece has a job of its own, which has the later stages too. The first only writes pads.
 */
typedef struct rsd_job {
    rsd_map map;
    const restride_layout *source; /* NULL if it starts at a concat */
    const restride_layout *destination;
    int source_number;
    int number; /* among its destination's jobs */

    rsd_array *arrays; /* for each operand from RSD_FIRST_PARAMETER on; that of an audit's index is
                          unused */
    int index_operand; /* or 0 */

    /*
     * If it starts at a resampler (pictures/resampler.h), `source` has just an element and a count.
     */
    const struct rsd_resampler *resampler;
    int place_operand;
    const rsd_picture_map *picture_map; /* of a destination's job; or NULL */

    /* The same for a recoder (recoder.h). It may read one of its groups' figures. */
    const struct rsd_recoder *recoder;
    bool reads_figure;
    int figure;
    bool has_no_tails; /* nor have its pieces, since strips may divide any of their loops */

    int stage_count;
    rsd_stage *stages;
    rsd_fill *fills; /* fill 0 stands for the source's elements, which pass all the stages */
    bool measures_loss;
    bool keeps_elements; /* some of its fills, or of its pieces', leave the destination alone */
} rsd_job;

typedef struct rsd_output {
    const rsd_job *job;
    int job_count;                 /* with those of its pieces */
    const restride_layout *layout; /* the job's destination, unless that is a stream's bytes */
} rsd_output;

/* All that a plan computes. */
typedef struct rsd_job_list {
    int source_count, output_count;
    const restride_layout *sources;
    const rsd_output *outputs; /* by destination */
    rsd_operand_list operands;
    const struct rsd_band_engine *band_engine; /* NULL unless there are steps for pictures */
    struct rsd_recoder *recoders;              /* the last, which leads to the others; or NULL */
    bool measures_loss;
    int warning_count;
    const char **warnings;
} rsd_job_list;

static inline const rsd_job *rsd_job_of(const rsd_map *map)
{
    return (const rsd_job *)map;
}

/* Whether what a box writes passes any stage. */
static inline bool rsd_box_converts(const rsd_box *box)
{
    const rsd_job *of = rsd_job_of(box->map);
    return of->fills[box->fill].stage != of->stage_count;
}

static inline const rsd_array *rsd_array_of(const rsd_job *of, int operand)
{
    return &of->arrays[operand - RSD_FIRST_PARAMETER];
}

static inline int rsd_unit_width(rsd_element element)
{
    return rsd_unit_of(element.width);
}

static inline rsd_window rsd_whole_window(const rsd_job *of)
{
    /* The spare half of a last byte is zeroed, unless the caller may have data there. */
    const restride_layout *to = of->destination;
    const bool has_spare_nibble = to->element.packed && to->stored_count % 2 != 0;
    return (rsd_window){NULL, to->chain.shape, to->strides, to->origin,
                        has_spare_nibble && !to->has_own_strides && !of->keeps_elements};
}

#endif
