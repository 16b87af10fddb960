/* The error for a source whose extents cannot be worked out, in the user's own axis letters. */
#ifndef RSD_LAYOUT_MISSING_SHAPE_H
#define RSD_LAYOUT_MISSING_SHAPE_H

#include "layout/facts.h"

/* In these two, `extents` has one for each letter of `axes`, and -1 for those that are unknown. */

/* "needs the logical shape, by position or by name (o=...,i=...)". */
const char *rsd_ask_for_shape(rsd_context *cx, const rsd_facts *facts, const char *axes,
                              const int64_t *extents);

/* Fails with those words about the layout `name`, and with the reason why they are unknown. */
_Noreturn void rsd_refuse_missing_shape(rsd_context *cx, const rsd_facts *facts, const char *name,
                                        const char *axes, const int64_t *extents,
                                        const char *reason);

#endif
