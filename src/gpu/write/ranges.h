/*
 * The launches that find each group's range, and from that its scale. A team of up to 32 threads
 * merges one slice of a group. A large group has several slices, and the next launch merges their
 * ranges. Ranges are of keys (kernels/codecs/codecs.h), so the order of that changes no bit.
 */
#ifndef RSG_WRITE_RANGES_H
#define RSG_WRITE_RANGES_H

#include "gpu/write/launches.h"

/* They leave all the figures in the workspace. A group that has no scale gets a NaN for it. */
void rsg_add_ranges(rsd_context *cx, const rsg_request *common, const rsg_measurement *measurement,
                    rsg_route *route);

#endif
