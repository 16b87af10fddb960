/* Working out how a buffer stores a tensor whose values are known. */
#ifndef RSA_DETECT_H
#define RSA_DETECT_H

#include "analysis/detect/buffer.h"
#include "analysis/detect/detection.h"

/* What no search covers, in words for the user. NULL ends the list. */
extern const char *const rsa_not_searched[];

/*
 * Finding no match is not a failure; a reference without two different values is. It takes 24
 * bytes of memory for each element of the reference, and gives the same answer every time.
 */
restride_status rsa_detect(const rsa_buffer *buffer, const rsa_source *reference,
                           rsa_detection *result, restride_error *error);

/* Frees the scales of each channel. A failed detection has none. */
void rsa_detection_release(rsa_detection *detection);

#endif
