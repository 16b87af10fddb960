/*
 * There are millions of candidates, so each stage spends more on fewer of them:
 *
 *   search_*.c   propose where the elements lie, and how wide they are
 *   screen.c     checks a few dozen pairs of raw elements for being in the reference's order
 *   finalists.c  fits each type, with a scale and a zero point, to samples of the shortlist
 *   judge.c      decodes the whole buffer for the best few, and accepts or refuses them
 *
 * Take a reference of shape 1x3x2x2 in NCHW, and a buffer of 24 bytes. If the reference's element
 * (c=0, h=0, w=1) is far below its (c=2, h=1, w=0), then under any type and positive scale the same
 * holds in the buffer. The candidate "NHWC, 16 bits" puts the two at elements 3 and 8, so the
 * screen compares those raw bits. A wrong candidate gets about half of such pairs wrong, and is
 * dropped within a dozen. Only for one that passes is it asked whether its 16 bits are f16, bf16 or
 * integers.
 *
 * If that gives no strong match, the stages run again on other premises (premise.h): that values
 * keep their order only within a channel, that a header comes first, that the picture is flipped.
 */
#include "analysis/detect/detect.h"

#include "analysis/detect/listing.h"
#include "analysis/detect/search.h"
#include "analysis/picture_axes.h"
#include "base/error.h"
#include "base/heap.h"
#include "os/float_mode.h"

#include <string.h>

const char *const rsa_not_searched[] = {
    "YUV pixels (NV12, NV21, I420, YV12, YUYV, UYVY and P010), and compressed data",
    "a tensor that is cropped, resized, shifted or padded at its start",
    "a buffer that lacks the padding after its last row",
    "channels in another order than forward or backward, and flips of both rows and columns",
    "scales that are negative, or for blocks of elements, or for more than 4096 channels",
    "two axes split into blocks, or blocks above 64, unless a preset has them",
    "a header, a flip or scales for each channel, with two pitches or with odd sizes of block",
    "those three in the rarer orders, once a bound on the work is reached",
    "a header of an unusual size before a pitch or unused bytes",
    NULL,
};

/*
 * Each runs only if those before it found nothing convincing. The last is for a buffer whose first
 * rows are faulty: pruning looks at nothing else.
 */
static const rsa_effort first_efforts[] = {
    {.prune = true, .odd_blocks = true, .work = 8000000},
    {.prune = true, .odd_blocks = true, .alignments = true, .work = 1500000},
    {.odd_blocks = true, .work = 3000000},
};

static const rsa_effort further_effort = {.prune = true, .work = 400000};

typedef struct detector {
    const rsa_buffer *buffer;
    rsa_detection *result;
    rsa_strength strength; /* of its matches */
    int64_t tried;         /* candidates, on all premises */
    rsa_verdict verdict;
} detector;

/* A later premise says more about the buffer, so it must be clearly closer to win. */
static restride_status record(detector *d, rsa_screen *screen, restride_error *error)
{
    const rsa_verdict *verdict = &d->verdict;
    rsa_detection *result = d->result;
    bool enough = true;
    if (verdict->strength == RSA_MISS) {
        for (int i = 0; i < verdict->count && enough; i++)
            enough = rsa_list_miss(screen, &verdict->finalists[i], result);
    } else if (result->match_count == 0 ||
               verdict->finalists->errors.loss < 0.9 * result->matches->facts.error) {
        d->strength = verdict->strength;
        enough = rsa_list_matches(screen, verdict, result);
    }
    return enough && !screen->out_of_memory ? RESTRIDE_OK : RSD_FAIL_MEMORY(error);
}

/* `*complete` says whether the first effort tried every order. */
static restride_status run_efforts(detector *d, rsa_screen *screen, const rsa_effort *efforts,
                                   size_t count, bool *complete, restride_error *error)
{
    rsa_search_names(screen);
    if (screen->out_of_memory)
        return RSD_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++) {
        bool finished = false;
        int64_t changes = screen->changes;
        RSD_TRY(rsa_search_orders(screen, &efforts[i], &finished, error));
        if (i == 0)
            *complete = finished;
        else if (screen->changes == changes)
            continue;
        RSD_TRY(rsa_choose_finalists(screen, &d->verdict, error));
        RSD_TRY(rsa_judge_finalists(screen, &d->verdict, error));
        /* The shortlist carries over, so this verdict replaces the last effort's. */
        if (i > 0)
            rsa_drop_matches(d->result->matches, &d->result->match_count);
        RSD_TRY(record(d, screen, error));
        if (d->verdict.strength == RSA_CONVINCING)
            break;
    }
    return RESTRIDE_OK;
}

static restride_status search(detector *d, rsa_premise premise, const rsa_effort *efforts,
                              size_t count, bool *complete, restride_error *error)
{
    rsa_screen *screen = rsa_screen_create(d->buffer, premise);
    if (!screen)
        return RSD_FAIL_MEMORY(error);
    screen->tried = d->tried;
    restride_status status = run_efforts(d, screen, efforts, count, complete, error);
    d->tried = screen->tried;
    rsa_screen_destroy(screen);
    return status;
}

/* With scales for each channel, the first search may have screened out a closer layout. */
static bool needs_other_premises(const detector *d)
{
    const rsa_detection *result = d->result;
    return result->match_count == 0 ||
           d->strength < (result->matches->scales ? RSA_CONVINCING : RSA_STRONG);
}

static restride_status search_premises(detector *d, const rsa_reference *reference,
                                       restride_error *error)
{
    RSD_TRY(search(d, (rsa_premise){reference, &reference->few, -1, false}, first_efforts,
                   sizeof first_efforts / sizeof *first_efforts, &d->result->complete, error));
    if (!needs_other_premises(d))
        return RESTRIDE_OK;

    /* What holds within each channel holds under one scale too, so these premises cover both. */
    const rsa_samples *samples =
        reference->scale_axis_count > 0 ? &reference->by_channel[0] : &reference->few;
    rsa_premise premises[2 + RSA_SCALE_AXES] = {{reference, samples, -1, true}};
    int count = 1;
    for (int i = 1; i < reference->scale_axis_count; i++)
        premises[count++] = (rsa_premise){reference, &reference->by_channel[i], -1, true};
    const rsa_picture_axes axes = rsa_picture_axes_of(&reference->frame);
    const int flips[] = {axes.row, axes.column};
    for (int i = 0; i < 2; i++) {
        if (flips[i] >= 0 && flips[i] != reference->channel_axis &&
            reference->frame.shape[flips[i]] > 1)
            premises[count++] = (rsa_premise){reference, samples, flips[i], true};
    }
    for (int i = 0; i < count; i++) {
        bool complete = false;
        RSD_TRY(search(d, premises[i], &further_effort, 1, &complete, error));
        if (d->verdict.strength == RSA_CONVINCING)
            break;
    }
    return RESTRIDE_OK;
}

static restride_status detect(const rsa_buffer *buffer, const rsa_source *reference,
                              rsa_detection *result, restride_error *error)
{
    memset(result, 0, sizeof *result);
    detector d = {.buffer = buffer, .result = result};
    rsa_reference loaded;
    restride_status status = rsa_reference_load(reference, &loaded, error);
    if (status == RESTRIDE_OK) {
        result->frame = loaded.frame;
        d.verdict.lines = rsd_malloc(RSA_MAX_FINALISTS * sizeof *d.verdict.lines);
        status = d.verdict.lines ? search_premises(&d, &loaded, error) : RSD_FAIL_MEMORY(error);
    }
    rsd_free(d.verdict.lines);
    rsa_reference_release(&loaded);
    if (status != RESTRIDE_OK)
        rsa_detection_release(result);
    else if (result->match_count > 0)
        rsa_drop_matches(result->near_misses, &result->near_miss_count);
    return status;
}

restride_status rsa_detect(const rsa_buffer *buffer, const rsa_source *reference,
                           rsa_detection *result, restride_error *error)
{
    const rsd_float_mode mode = rsd_enter_default_mode();
    restride_status status = detect(buffer, reference, result, error);
    rsd_restore_mode(mode);
    return status;
}

void rsa_detection_release(rsa_detection *detection)
{
    rsa_drop_matches(detection->matches, &detection->match_count);
    rsa_drop_matches(detection->near_misses, &detection->near_miss_count);
}
