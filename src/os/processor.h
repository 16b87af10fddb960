/* What the processor is like: its vectors, its caches and its family. */
#ifndef RSD_OS_PROCESSOR_H
#define RSD_OS_PROCESSOR_H

#include <stdint.h>

/* Processors of one family share a row of tuning. */
typedef enum rsd_family {
    RSD_FAMILY_GENERIC,
    RSD_FAMILY_SKYLAKE_SERVER, /* Cascade Lake and Cooper Lake too */
    RSD_FAMILY_ZEN,            /* from Zen 4 on */
    RSD_FAMILY_EARLY_ZEN,
    RSD_FAMILY_COUNT
} rsd_family;

/* Sizes are in bytes. */
typedef struct rsd_processor {
    rsd_family family;
    int64_t private_cache; /* the largest cache that a core has to itself */
    int64_t shared_cache;  /* the last level */
    int64_t line;
    int64_t page;  /* the span over which the hardware's own prefetcher runs */
    int imbalance; /* how many times as fast the fastest core is as the slowest, to the nearest */
} rsd_processor;

/* The one that this process runs on. Where it cannot be asked, this is a typical one. */
rsd_processor rsd_this_processor(void);

/* The widest vectors that the processor and the system support, in bytes; 0 for none. */
int rsd_vector_bytes(void);

#endif
