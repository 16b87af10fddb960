/* The x86 intrinsics, and loads and stores of 16 and 32 bytes that every x86 file shares. */
#ifndef RSD_KERNELS_X86_INTRINSICS_H
#define RSD_KERNELS_X86_INTRINSICS_H

#include <immintrin.h>

#define LOAD_128(address) _mm_loadu_si128((const __m128i *)(const void *)(address))
#define STORE_128(address, v) _mm_storeu_si128((__m128i *)(void *)(address), v)
#define LOAD_256(address) _mm256_loadu_si256((const __m256i *)(const void *)(address))
#define STORE_256(address, v) _mm256_storeu_si256((__m256i *)(void *)(address), v)

#define v_fence _mm_sfence
#define stream_lanes(out, in, size)                                                                \
    ((size) == 16 ? _mm_stream_si128((__m128i *)(void *)(out), LOAD_128(in))                       \
                  : _mm256_stream_si256((__m256i *)(void *)(out), LOAD_256(in)))

/* The intrinsic `prefix` for elements of `width` bytes. */
#define BY_WIDTH(prefix, a, b, width)                                                              \
    ((width) == 1   ? prefix##8(a, b)                                                              \
     : (width) == 2 ? prefix##16(a, b)                                                             \
     : (width) == 4 ? prefix##32(a, b)                                                             \
                    : prefix##64(a, b))

#endif
