/*
 * All the codec kernels of one instruction set. The including file defines TARGET, the type
 * `floats` with WIDTH lanes and C's operators, the type `flags`, and the functions of
 * portable/codecs.c. With HAS_LEVELS it also reads and writes 32 codes by hand.
 */

#ifndef HAS_LEVELS
/* Truncates 32 codes. */
TARGET RSD_INLINE void truncate_codes(uint8_t bytes[32], const floats codes[VECTORS])
{
    float values[32];
    for (int v = 0; v < VECTORS; v++)
        f_store(values + v * WIDTH, codes[v]);
    for (int i = 0; i < 32; i++)
        bytes[i] = (uint8_t)(int32_t)values[i];
}

/* Rounds a vector to f16. */
TARGET RSD_INLINE void store_halves(uint16_t halves[WIDTH], floats x)
{
    float values[WIDTH];
    f_store(values, x);
    for (int i = 0; i < WIDTH; i++)
        halves[i] = (uint16_t)half_of(values[i]);
}

/* Writes the planes of a block of 32. A code that is one too large becomes the top one. */
TARGET RSD_INLINE void write_codes(uint8_t *block, const uint8_t codes[32],
                                   const rsd_block_format *format)
{
    if (format->codes[0].bits == 8) {
        memcpy(block + format->codes[0].at, codes, 32);
        return;
    }
    uint8_t capped[32];
    for (int i = 0; i < 32; i++)
        capped[i] = (uint8_t)rsd_min(codes[i], rsd_top_code(format));
    write_planes(block, capped, format->codes, 32);
}
#endif

/* Each of these uses some of those before it. */
/* clang-format off */
#include "kernels/codecs/decode.h"
#include "kernels/codecs/rounding.h"
#include "kernels/codecs/search.h"
#include "kernels/codecs/searching.h"
#include "kernels/codecs/ranges.h"
/* clang-format on */

#define DEFINE_CODEC(name, ...)                                                                    \
    TARGET static int encode_##name(uint8_t *out, const rsd_blocks_to_encode *in)                  \
    {                                                                                              \
        const rsd_block_format *format = &rsd_block_formats[RSD_FORMAT_##name];                    \
        if (rsd_searches(format, in->importance != NULL))                                          \
            return search_blocks(out, in, format);                                                 \
        return round_blocks(out, in, format);                                                      \
    }                                                                                              \
    TARGET static void decode_##name(char *out, const uint8_t *in, int64_t count,                  \
                                     restride_dtype dtype, rsd_prefetcher *prefetcher)             \
    {                                                                                              \
        const rsd_block_format *format = &rsd_block_formats[RSD_FORMAT_##name];                    \
        if (dtype == RESTRIDE_BF16)                                                                \
            decode_blocks(out, in, count, prefetcher, format, 2);                                  \
        else                                                                                       \
            decode_blocks(out, in, count, prefetcher, format, 4);                                  \
    }

RSD_BLOCK_FORMATS(DEFINE_CODEC)

#define ENCODER_ENTRY(name, ...) encode_##name,
#define DECODER_ENTRY(name, ...) decode_##name,
#define CODEC_ENTRIES                                                                              \
    {RSD_BLOCK_FORMATS(ENCODER_ENTRY)}, {RSD_BLOCK_FORMATS(DECODER_ENTRY)}, range16, range32,      \
        columns16, columns32, find_scales
