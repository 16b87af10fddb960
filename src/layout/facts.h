/* What is known of a tensor by the time that its layout's form is needed. */
#ifndef RSD_LAYOUT_FACTS_H
#define RSD_LAYOUT_FACTS_H

#include "index/chain.h"

#include <restride/dtype.h>

typedef struct rsd_facts {
    restride_dtype dtype;
    int64_t element_bits;
    int rank; /* logical, or -1 */

    /*
     * Of a lettered layout's axes in their documented order, with -1 for one that is unknown. For a
     * layout that goes by position they are all `rank` extents, or NULL until those are known.
     */
    const int64_t *extents;
    rsd_shape stored; /* a source's, if it has one; otherwise of rank 0 */

    /*
     * The letters that the user has written for a source's axes, or NULL; they are for messages.
     * The destination's are given only to a preset that matches by letter. Any other layout has its
     * own letters in its text, or goes by position.
     */
    const char *shape_axes, *destination_axes;
} rsd_facts;

#endif
