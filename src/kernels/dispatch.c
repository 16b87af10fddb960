/* Chooses among the instruction sets that this build has kernels for. */
#include "base/exports.h"
#include "base/text.h"
#include "kernels/kernels.h"
#include "os/processor.h"

#include <stdatomic.h>
#include <stdlib.h>

#define PLAIN(name, in_type, out_type) {#name, sizeof(in_type), sizeof(out_type), false},
#define COMMON(name, in_type, out_type) {#name, sizeof(in_type), sizeof(out_type), true},
#define FUSED(name, in_type, out_type, decode, compute, encode) COMMON(name, in_type, out_type)
RSD_FOR_GPU const rsd_kernel_info rsd_kernel_infos[RSD_KERNEL_COUNT] = {
    RSD_ELEMENT_KERNELS(PLAIN) RSD_WIDENING_KERNELS(PLAIN) RSD_CLAMPING_KERNELS(PLAIN)
        RSD_REBIASED_KERNELS(PLAIN) RSD_COMMON_KERNELS(COMMON) RSD_TABLE_KERNELS(COMMON)
            RSD_FUSED_KERNELS(FUSED)};

/* Each needs all that those before it do. */
static const rsd_kernels *const sets[] = {
    &rsd_portable_kernels,
#if defined(__x86_64__)
    &rsd_avx2_kernels,
    &rsd_avx512_kernels,
#elif defined(RSD_NEON)
    &rsd_neon_kernels,
#endif
};

/* Under SIMDe, the AVX-512 kernels are made of AVX2's instructions. */
static int supported_sets(void)
{
    int widest = rsd_vector_bytes();
#ifdef RSD_SIMDE
    widest = widest == 2 * RSD_LANE ? 4 * RSD_LANE : widest;
#endif
    int count = 1;
    while (count < RSD_COUNT_OF(sets) && sets[count]->lanes * RSD_LANE <= widest)
        count++;
    return count;
}

static int position_of(const char *name, int count)
{
    rsd_word word = {name, (int)rsd_min((int64_t)strlen(name), RSD_MAX_TEXT)};
    for (int i = 0; i < count && i < RSD_COUNT_OF(sets); i++) {
        if (rsd_list_has(sets[i]->name, word))
            return i;
    }
    return -1;
}

/* A cap that names no set of this architecture leaves only the portable one. */
static int usable_sets(void)
{
    static atomic_int usable;
    int count = atomic_load(&usable);
    if (count == 0) {
        const char *cap = getenv("RESTRIDE_ISA");
        count = supported_sets();
        if (cap && *cap)
            count = (int)rsd_min(count, rsd_max(position_of(cap, RSD_COUNT_OF(sets)), 0) + 1);
        atomic_store(&usable, count);
    }
    return count;
}

const rsd_kernels *rsd_find_kernels(const char *name)
{
    int count = usable_sets();
    int position = name ? position_of(name, count) : count - 1;
    return position < 0 ? NULL : sets[position];
}

const char *restride_isa(void)
{
    return rsd_find_kernels(NULL)->name;
}

int restride_isa_available(const char *name)
{
    return name && rsd_find_kernels(name);
}
