/* The quick tests that all candidates go through, and the shortlist of those that do best. */
#ifndef RSA_DETECT_SCREEN_H
#define RSA_DETECT_SCREEN_H

#include "analysis/detect/buffer.h"
#include "analysis/detect/pairs.h"

enum {
    RSA_SHORTLIST_SIZE = 48,
    RSA_MAX_NAMES = 12,
    RSA_MAX_HEADERS = 16,
    RSA_WIDTHS = 5 /* of elements: 4 << 0 to 4 << 4 bits */
};

/* What makes a description longer, and so less likely to be the one that was meant. */
enum rsa_cost {
    RSA_COST_PRESET = 2,
    RSA_COST_PITCH = 8,
    RSA_COST_PRESET_PITCH = 15,
    RSA_COST_SPLIT = 10,
    RSA_COST_UNUSED_END = 12,
    RSA_COST_HEADER = 6,
    RSA_COST_ALPHA = 2,
    RSA_COST_REVERSED = 4,
    RSA_COST_SWAPPED = 4,
    RSA_COST_SCALED = 4,
    RSA_COST_CAST = 1,      /* anything but the reference's own type without a scale */
    RSA_COST_UNDECLARED = 3 /* a type or a stored shape that is not the file's */
};

/* Where a candidate puts each element. */
typedef struct rsa_placement {
    int64_t (*locate)(const void *context, const int64_t *coordinates); /* counts elements */
    const void *context;
    int bits;
    bool reversed;
    bool exact; /* it fills the buffer without a pitch; there are few such, so more may fail */
} rsa_placement;

typedef struct rsa_name {
    char layout[RSA_LAYOUT_SIZE];
    bool shape_by_name;
    bool reversed;
    bool alpha_first; /* the buffer has one more channel than the reference, before the others */
    int64_t header;   /* bytes */
    bool customary;   /* plain letters or a preset, with no pitch added, that fills the buffer */
    int cost;
} rsa_name;

typedef struct rsa_grade {
    uint64_t signature; /* equal for candidates that put the elements in the same places */
    int discord;        /* 2 for each close pair that is out of order, and 1 if it is equal */
} rsa_grade;

typedef struct rsa_candidate {
    rsa_grade grade;
    int bits;
    int name_count;
    rsa_name names[RSA_MAX_NAMES]; /* the cheapest first */
} rsa_candidate;

typedef struct rsa_screen {
    const rsa_buffer *whole;
    rsa_buffer buffer; /* what follows the header that is being tried */
    rsa_premise premise;
    rsa_pairs wide[2], close[2]; /* by `reversed` */
    int64_t work;                /* pairs looked at */
    int64_t tried;               /* whole candidates */
    int64_t changes;             /* how often a candidate has entered the shortlist */
    bool out_of_memory;          /* so some candidate was never tried */
    int least_discord;
    int count;
    rsa_candidate shortlist[RSA_SHORTLIST_SIZE];
} rsa_screen;

/* NULL if memory runs out. The buffer and the premise's reference are borrowed. */
rsa_screen *rsa_screen_create(const rsa_buffer *buffer, rsa_premise premise);
void rsa_screen_destroy(rsa_screen *screen);

/* The sizes of header to try before at least `count` elements, 0 first. Returns how many. */
int rsa_list_headers(const rsa_screen *screen, int bits, int64_t count,
                     int64_t headers[RSA_MAX_HEADERS]);

/* The candidates that follow have a header of this size. */
void rsa_screen_skip(rsa_screen *screen, int64_t header);

/* How many elements of this width the buffer holds. */
int64_t rsa_capacity(const rsa_buffer *buffer, int bits);

/* Whether so many elements take all of the buffer. */
bool rsa_fills(const rsa_buffer *buffer, int bits, int64_t count);

/* A set of the ways to order raw bits: as unsigned, signed or float, in either byte order. */
typedef unsigned rsa_readings;
rsa_readings rsa_all_readings(int bits);

/* Those of `readings` under which most of the pairs are in order. */
rsa_readings rsa_keep_ordered(rsa_screen *screen, const rsa_placement *placement,
                              const rsa_pairs *pairs, rsa_readings readings);

/* Whether a whole candidate deserves a place on the shortlist; if so, it has a grade. */
bool rsa_screen_passes(rsa_screen *screen, const rsa_placement *placement, rsa_readings readings,
                       rsa_grade *grade);

void rsa_shortlist(rsa_screen *screen, rsa_grade grade, int bits, rsa_name name);

/* The most discord that the right candidate could have, given the least seen and some noise. */
int rsa_discord_limit(const rsa_screen *screen);

#endif
