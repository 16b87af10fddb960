/* Turning a verdict into the lists that the user sees, in which nothing is said twice. */
#ifndef RSA_DETECT_LISTING_H
#define RSA_DETECT_LISTING_H

#include "analysis/detect/detection.h"
#include "analysis/detect/judge.h"

/* Replaces the result's matches with the verdict's, the cheapest first. False if memory ran out. */
bool rsa_list_matches(rsa_screen *screen, const rsa_verdict *verdict, rsa_detection *result);

/* Keeps the nearest, and of each layout only its nearest type. False if memory ran out. */
bool rsa_list_miss(rsa_screen *screen, const rsa_finalist *finalist, rsa_detection *result);

/* Empties a list, and frees its scales. */
void rsa_drop_matches(rsa_match *list, int *count);

#endif
