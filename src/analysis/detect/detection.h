/* What a search has found. */
#ifndef RSA_DETECT_DETECTION_H
#define RSA_DETECT_DETECTION_H

#include "analysis/detect/match.h"

enum {
    RSA_MAX_MATCHES = 24,
    RSA_MAX_MISSES = 3
};

typedef struct rsa_detection {
    rsa_frame frame; /* the reference's */

    /* The best first. The data cannot tell the others from it. */
    int match_count;
    rsa_match matches[RSA_MAX_MATCHES];

    /* If there is no match, the readings that came nearest and beat chance, the nearest first. */
    int near_miss_count;
    rsa_match near_misses[RSA_MAX_MISSES];

    bool complete; /* false if the orders of the axes were too many to try them all */
} rsa_detection;

#endif
