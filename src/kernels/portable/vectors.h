/*
 * What the templates need, on the generic vectors of GCC and Clang. Those serve only where the
 * processor has vectors of 16 bytes, since a compiler makes far worse scalar code of them than of
 * plain loops. Any other build gets the plain C at the end, and so does one with RSD_PLAIN_C.
 */
#ifndef RSD_KERNELS_PORTABLE_VECTORS_H
#define RSD_KERNELS_PORTABLE_VECTORS_H

#include "kernels/generic/instances.h"

#include <string.h>

#define TARGET

#if !defined(RSD_PLAIN_C) && (defined(__clang__) || __GNUC__ >= 9)
#if defined(__SSSE3__) || defined(__ARM_NEON) || defined(__wasm_simd128__) ||                      \
    defined(__ALTIVEC__) || defined(__loongarch_sx) || defined(__VX__)
#define LANES 1
#define HAS_BYTE_SHUFFLE
#elif defined(__SSE2__)
#define LANES 1
#endif
#endif

#ifdef LANES
typedef uint8_t vec __attribute__((vector_size(RSD_LANE)));
typedef uint16_t vec16 __attribute__((vector_size(RSD_LANE)));
typedef uint32_t vec32 __attribute__((vector_size(RSD_LANE)));
typedef uint64_t vec64 __attribute__((vector_size(RSD_LANE)));

#define v_repeat64(pattern) ((vec)(vec64){pattern, pattern})

/* The elements at these places of `a` and `b`, laid end to end. */
#ifdef __clang__
#define PICK(type, a, b, ...) (vec) __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
#else
#define PICK(type, a, b, ...) (vec) __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
#endif

/* `place` is a macro that says where element i of the result lies, in vectors of n elements. */
#define FOUR_PLACES(place, i, n)                                                                   \
    place(i, n), place((i) + 1, n), place((i) + 2, n), place((i) + 3, n)
#define EIGHT_PLACES(place, i, n) FOUR_PLACES(place, i, n), FOUR_PLACES(place, (i) + 4, n)
#define DEFINE_PICKING(name, place)                                                                \
    RSD_INLINE vec name(vec a, vec b, int width)                                                   \
    {                                                                                              \
        if (width == 1)                                                                            \
            return PICK(vec, a, b, EIGHT_PLACES(place, 0, 16), EIGHT_PLACES(place, 8, 16));        \
        if (width == 2)                                                                            \
            return PICK(vec16, a, b, EIGHT_PLACES(place, 0, 8));                                   \
        if (width == 4)                                                                            \
            return PICK(vec32, a, b, FOUR_PLACES(place, 0, 4));                                    \
        return PICK(vec64, a, b, place(0, 2), place(1, 2));                                        \
    }

#define LOW_PLACE(i, n) ((i) / 2 + (i) % 2 * (n))
#define HIGH_PLACE(i, n) (LOW_PLACE(i, n) + (n) / 2)
#define EVEN_PLACE(i, n) (2 * (i))
#define ODD_PLACE(i, n) (2 * (i) + 1)
DEFINE_PICKING(v_zip_low, LOW_PLACE)
DEFINE_PICKING(v_zip_high, HIGH_PLACE)
DEFINE_PICKING(v_unzip_even, EVEN_PLACE)
DEFINE_PICKING(v_unzip_odd, ODD_PLACE)

#define v_load_lanes(base, offsets, step) v_load((base) + *(offsets))
#define v_store_lanes(base, offsets, step, v) v_store((base) + *(offsets), v)
#define v_repeat_lane v_load
#define v_or(a, b) ((a) | (b))

RSD_INLINE vec v_select(vec mask, vec v, vec otherwise)
{
    return (v & mask) | (otherwise & ~mask);
}

/* The builtins take a place modulo the lane, and so cannot give the zeros. */
RSD_INLINE vec v_shuffle(vec v, vec places)
{
#ifdef __clang__
    return __builtin_shufflevector(v, places) & (vec)(places < RSD_LANE);
#else
    return __builtin_shuffle(v, places) & (vec)(places < RSD_LANE);
#endif
}
#else
typedef struct vec {
    uint64_t halves[2];
} vec;

#define v_repeat64(pattern) ((vec){{pattern, pattern}})
#endif

RSD_INLINE vec v_load(const void *in)
{
    vec v;
    memcpy(&v, in, sizeof v);
    return v;
}

RSD_INLINE void v_store(void *out, vec v)
{
    memcpy(out, &v, sizeof v);
}

/*
 * Of the processors that get these kernels, only x86 has to be told to store past the cache. Arm's
 * cores notice a stream of whole lines by themselves.
 */
#if defined(LANES) && defined(__SSE2__)
#include <emmintrin.h>
#define HAS_NONTEMPORAL
#define v_store_nontemporal(out, v) _mm_stream_si128((__m128i *)(void *)(out), (__m128i)(v))
#define v_fence _mm_sfence
#define copy_within_line(out, in, size) memcpy(out, in, (size_t)(size))
#else
#define v_store_nontemporal(out, v) v_store((char *)(out), v)
#endif
#define copy_exactly memcpy

#endif
