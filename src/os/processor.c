#include "os/processor.h"

#include "os/topology.h"

#include <stdatomic.h>
#include <stdbool.h>

static const rsd_processor typical = {.family = RSD_FAMILY_GENERIC,
                                      .private_cache = 512 << 10,
                                      .shared_cache = 8 << 20,
                                      .line = 64,
                                      .page = 4096,
                                      .imbalance = 1};

#ifdef __x86_64__
#include <cpuid.h>

typedef struct registers {
    unsigned a, b, c, d;
} registers;

static registers cpuid(unsigned leaf, unsigned index)
{
    registers r = {0, 0, 0, 0};
    (void)__get_cpuid_count(leaf, index, &r.a, &r.b, &r.c, &r.d);
    return r;
}

static bool has_all(unsigned bits, unsigned wanted)
{
    return (bits & wanted) == wanted;
}

/* SSE2 alone counts as none, since no kernels are written for it. */
int rsd_vector_bytes(void)
{
    const unsigned saves_ymm = 0x06, saves_zmm = 0xE6;
    if (!has_all(cpuid(1, 0).c, bit_OSXSAVE | bit_AVX | bit_F16C))
        return 0;
    unsigned saved, high;
    __asm__("xgetbv" : "=a"(saved), "=d"(high) : "c"(0));
    const unsigned features = cpuid(7, 0).b;
    if (!has_all(saved, saves_ymm) || !has_all(features, bit_AVX2))
        return 0;
    const bool avx512 = has_all(features, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL);
    return avx512 && has_all(saved, saves_zmm) ? 64 : 32;
}

static int64_t cache_size(registers r)
{
    const int64_t line = (r.b & 0xFFF) + 1, partitions = (r.b >> 12 & 0x3FF) + 1;
    const int64_t ways = (r.b >> 22) + 1, sets = (int64_t)r.c + 1;
    return line * partitions * ways * sets;
}

static rsd_processor ask_processor(void)
{
    const unsigned intel_leaf = 4, amd_leaf = 0x8000001D, most_caches = 8;
    const unsigned family_and_model = 0xFFF0FF0, skylake_server = 0x50650;
    rsd_processor found = typical;
    const unsigned leaf = cpuid(intel_leaf, 0).a != 0 ? intel_leaf : amd_leaf;
    for (unsigned index = 0; index < most_caches; index++) {
        const registers cache = cpuid(leaf, index);
        const unsigned level = cache.a >> 5 & 7;
        if (level == 2)
            found.private_cache = cache_size(cache);
        if (level >= 2)
            found.shared_cache = cache_size(cache);
    }
    /* The second-level cache doubled with Zen 4. */
    if (leaf == amd_leaf)
        found.family = found.private_cache < 1 << 20 ? RSD_FAMILY_EARLY_ZEN : RSD_FAMILY_ZEN;
    else if ((cpuid(1, 0).a & family_and_model) == skylake_server)
        found.family = RSD_FAMILY_SKYLAKE_SERVER;
    return found;
}
#else
#if defined(__arm__) && defined(__linux__)
#include <sys/auxv.h>
#endif

/* On 32-bit Arm the kernels also convert f16, which comes with VFPv4. */
int rsd_vector_bytes(void)
{
#if defined(__aarch64__)
    return 16;
#elif defined(__arm__) && defined(__linux__)
    const unsigned long neon = 1UL << 12, vfpv4 = 1UL << 16, features = getauxval(AT_HWCAP);
    return features & neon && features & vfpv4 ? 16 : 0;
#elif defined(__ARM_NEON) && defined(__ARM_FEATURE_FMA)
    return 16;
#else
    return 0;
#endif
}

static rsd_processor ask_processor(void)
{
    rsd_processor found = typical;
    const rsd_topology told = rsd_ask_topology();
    found.private_cache = told.private_cache != 0 ? told.private_cache : found.private_cache;
    found.shared_cache = told.shared_cache != 0 ? told.shared_cache : found.shared_cache;
    found.line = told.line != 0 ? told.line : found.line;
    found.imbalance = told.imbalance != 0 ? told.imbalance : found.imbalance;
    return found;
}
#endif

/* Asking is slow. Threads that race to do so all find the same answers. */
rsd_processor rsd_this_processor(void)
{
    static atomic_int family, line, imbalance, private_kib, shared_kib;
    if (atomic_load(&shared_kib) == 0) {
        const rsd_processor found = ask_processor();
        atomic_store(&family, (int)found.family);
        atomic_store(&line, (int)found.line);
        atomic_store(&imbalance, found.imbalance);
        atomic_store(&private_kib, (int)(found.private_cache >> 10));
        atomic_store(&shared_kib, (int)(found.shared_cache >> 10));
    }
    rsd_processor known = typical;
    known.family = (rsd_family)atomic_load(&family);
    known.line = atomic_load(&line);
    known.imbalance = atomic_load(&imbalance);
    known.private_cache = (int64_t)atomic_load(&private_kib) << 10;
    known.shared_cache = (int64_t)atomic_load(&shared_kib) << 10;
    return known;
}
