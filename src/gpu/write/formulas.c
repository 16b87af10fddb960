#include "gpu/write/formulas.h"

#include "gpu/write/program.h"

enum helper {
    CLAMP_I32 = 1,
    CLAMP_F64 = 2,
    DECODE = 4,
    ENCODE = 8,
    BFLOAT = 16,
    ROUND_TO_ODD = 32,
    SHORTEN_TO_ODD = 64,
    REVERSE = 128,
    CHOOSE = 256,
    SATURATE_F32 = 512,
    SATURATE_F64 = 1024,
    QUOTIENT = 2048
};

#define FORMAT "u32 mantissa, u32 bias, u32 sign_bit, u32 largest,\n"
#define SPECIALS "u32 infinite, u32 not_a_number, u32 overflow)\n"

/* In the order of their bits. */
static const char *const helper_texts[] = {
    "FUNCTION i32 clamp_i32(i32 x, i32 low, i32 high)\n"
    "{\n"
    "    const i32 raised = x < low ? low : x;\n"
    "    return raised > high ? high : raised;\n"
    "}",

    "FUNCTION f64 clamp_f64(f64 x, f64 low, f64 high)\n"
    "{\n"
    "    return x < low ? low : x > high ? high : x;\n"
    "}",

    "/* From a narrow float format, whose special values are given as codes without the sign. */\n"
    "FUNCTION f32 decode(u32 code, " FORMAT "                    " SPECIALS "{\n"
    "    const u32 magnitude = code & (sign_bit - 1), least_normal = (128 - bias) << 23;\n"
    "    const u32 shifted = magnitude << (23 - mantissa);\n"
    "    u32 bits = shifted + least_normal - 0x800000;\n"
    "    if (shifted < 0x800000)\n"
    "        bits = bits_of_f32(minus(f32_of(shifted + least_normal), f32_of(least_normal)));\n"
    "    if (magnitude > largest || (not_a_number != 0 && code == not_a_number))\n"
    "        bits = magnitude == infinite && infinite != 0 ? 0x7F800000 : 0x7FC00000;\n"
    "    return f32_of(code & sign_bit ? bits | 0x80000000 : bits);\n"
    "}",

    "/* To a narrow float format, rounding to nearest even. */\n"
    "FUNCTION u32 encode(f32 x, " FORMAT "                    " SPECIALS "{\n"
    "    const u32 magnitude = bits_of_f32(x) & 0x7FFFFFFF, dropped = 23 - mantissa;\n"
    "    const u32 least_normal = (128 - bias) << 23, anchor = least_normal + (dropped << 23);\n"
    "    const u32 negative = bits_of_f32(x) >> 31 ? sign_bit : 0;\n"
    "    const u32 rounding = (1u << (dropped - 1)) - 1 + (magnitude >> dropped & 1);\n"
    "    u32 code = (magnitude - (least_normal - 0x800000) + rounding) >> dropped;\n"
    "    if (magnitude < least_normal)\n"
    "        code = bits_of_f32(plus(f32_of(magnitude), f32_of(anchor))) - anchor;\n"
    "    if (code > largest)\n"
    "        code = overflow;\n"
    "    if (magnitude > 0x7F800000)\n"
    "        return not_a_number ? not_a_number | negative : 0;\n"
    "    return code == 0 && not_a_number == sign_bit ? 0 : code | negative;\n"
    "}",

    "FUNCTION u32 bfloat_of(u32 bits)\n"
    "{\n"
    "    const u32 rounded = bits + 0x7FFF + (bits >> 16 & 1);\n"
    "    return ((bits & 0x7FFFFFFF) > 0x7F800000 ? bits | 0x400000 : rounded) >> 16;\n"
    "}",

    "/* Keeps a trace of what it drops, so that a second rounding gives what one would. */\n"
    "FUNCTION f32 round_to_odd(f64 x)\n"
    "{\n"
    "    const f32 nearest = (f32)x;\n"
    "    const u32 went_out = x < 0 ? (f64)nearest < x : (f64)nearest > x;\n"
    "    return f32_of((bits_of_f32(nearest) - went_out) | ((f64)nearest != x));\n"
    "}",

    "/* Rounds an integer of more than 53 bits to odd. */\n"
    "FUNCTION u64 shorten_to_odd(u64 x)\n"
    "{\n"
    "    return (x | ((x & 0x7FF) + 0x7FF)) & ~(u64)0x7FF;\n"
    "}",

    "FUNCTION u32 reverse_bytes(u32 x)\n"
    "{\n"
    "    return x << 24 | (x & 0xFF00) << 8 | (x >> 8 & 0xFF00) | x >> 24;\n"
    "}",

    "/* Under a branch, each element of a vector would load the scale again. */\n"
    "FUNCTION f32 choose(int condition, f32 if_so, f32 if_not)\n"
    "{\n"
    "    return condition ? if_so : if_not;\n"
    "}",

    "/* The sign is set aside, since a GPU's minimum drops that of a NaN. */\n"
    "FUNCTION f32 saturate_f32(f32 x, f32 high)\n"
    "{\n"
    "    const u32 sign = bits_of_f32(x) & 0x80000000;\n"
    "    const f32 size = f32_of(bits_of_f32(x) & 0x7FFFFFFF);\n"
    "    return f32_of(bits_of_f32(size > high ? high : size) | sign);\n"
    "}",

    "FUNCTION f64 saturate_f64(f64 x, f64 high)\n"
    "{\n"
    "    const u64 sign = bits_of_f64(x) & 0x8000000000000000;\n"
    "    const f64 size = f64_of(bits_of_f64(x) & 0x7FFFFFFFFFFFFFFF);\n"
    "    return f64_of(bits_of_f64(size > high ? high : size) | sign);\n"
    "}",

    "/* A GPU divides 0 in a slow subroutine, and half of all activations may be 0. */\n"
    "FUNCTION f32 quotient(f32 x, f32 scale, f32 of_zero_or_nan)\n"
    "{\n"
    "    const int is_plain = x < 0.0f || x > 0.0f;\n"
    "    return choose(is_plain, over(choose(is_plain, x, 1.0f), scale), of_zero_or_nan);\n"
    "}",
};

/*
 * PTX's cvt rounds to nearest even and keeps subnormals, as the helpers above do. Its manual leaves
 * a NaN's sign open, so that is copied; and fp8 always saturates, so an overflow is put back. Each
 * form takes its helper's name, and passes the other formats on to it. A code is kept in the top
 * bits of a word, where one instruction copies the sign.
 */
#define IF_CVT "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800\n"

/* Before CUDA 12.1 only sm_90 had these. */
#define IF_CVT_FP8                                                                                 \
    "#if __CUDA_ARCH__ >= 900 || \\\n"                                                             \
    "    (__CUDA_ARCH__ == 890 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201)\n"
#define PASSED "mantissa, bias, sign_bit, largest, infinite, not_a_number, overflow"

static const struct {
    enum helper helper;
    const char *text;
} ptx_forms[] = {
    {DECODE,
     IF_CVT "#define FROM_TOP_HALF(cvt) \\\n"
            "    \"{.reg .b16 low, top; mov.b32 {low, top}, %1; \" cvt \" %0, top;}\"\n"
            "FUNCTION u32 in_both_halves(u16 in)\n"
            "{\n"
            "    u32 out;\n"
            "    asm(\"mov.b32 %0, {%1, %1};\" : \"=r\"(out) : \"h\"(in));\n"
            "    return out;\n"
            "}\n"
            "FUNCTION f32 ptx_decode(u32 code, " FORMAT "                        " SPECIALS "{\n"
            "    const u32 at_top = mantissa == 10 ? in_both_halves((u16)code) : code << 24;\n"
            "    u32 in = at_top, out;\n"
            "    int is_f16 = mantissa == 10 || (mantissa == 2 && bias == 15);\n" IF_CVT_FP8
            "    if (mantissa == 3 && bias == 7) {\n"
            "        asm(FROM_TOP_HALF(\"cvt.rn.f16x2.e4m3x2\") : \"=r\"(out) : \"r\"(in));\n"
            "        in = out;\n"
            "        is_f16 = 1;\n"
            "    }\n"
            "#endif\n"
            "    if (!is_f16)\n"
            "        return decode(code, " PASSED ");\n"
            "    asm(FROM_TOP_HALF(\"cvt.f32.f16\") : \"=r\"(out) : \"r\"(in));\n"
            "    return copysignf(f32_of(out), f32_of(at_top));\n"
            "}\n"
            "#define decode ptx_decode\n"
            "#endif"},

    {ENCODE, IF_CVT
     "#define TO_BOTH_HALVES(cvt) \\\n"
     "    \"{.reg .b16 two; \" cvt \" two, %1, %1; mov.b32 %0, {two, two};}\"\n"
     "FUNCTION u32 ptx_encode(f32 x, " FORMAT "                        " SPECIALS "{\n"
     "    const u32 in = bits_of_f32(x);\n"
     "    u32 out;\n"
     "    if (mantissa == 10) {\n"
     "        asm(\"cvt.rn.f16x2.f32 %0, %1, %1;\" : \"=r\"(out) : \"r\"(in));\n"
     "        return bits_of_f32(copysignf(f32_of(out), x)) >> 16;\n"
     "    }\n" IF_CVT_FP8
     "    if ((mantissa == 3 && bias == 7) || (mantissa == 2 && bias == 15)) {\n"
     "        if (mantissa == 3)\n"
     "            asm(TO_BOTH_HALVES(\"cvt.rn.satfinite.e4m3x2.f32\") : \"=r\"(out) : \"r\"(in));\n"
     "        else\n"
     "            asm(TO_BOTH_HALVES(\"cvt.rn.satfinite.e5m2x2.f32\") : \"=r\"(out) : \"r\"(in));\n"
     "        /* 464 is a tie that rounds down, and 61440 is one that rounds up. */\n"
     "        if (overflow != largest &&\n"
     "            (mantissa == 3 ? fabsf(x) > 464.0f : fabsf(x) >= 61440.0f))\n"
     "            out = overflow << 24;\n"
     "        return bits_of_f32(copysignf(f32_of(out), x)) >> 24;\n"
     "    }\n"
     "#endif\n"
     "    return encode(x, " PASSED ");\n"
     "}\n"
     "#define encode ptx_encode\n"
     "#endif"},

    {BFLOAT,
     IF_CVT "FUNCTION u32 ptx_bfloat_of(u32 in)\n"
            "{\n"
            "    u32 out;\n"
            "    asm(\"cvt.rn.bf16x2.f32 %0, %1, 0f00000000;\" : \"=r\"(out) : \"r\"(in));\n"
            "    return bits_of_f32(copysignf(f32_of(out), f32_of(in))) >> 16;\n"
            "}\n"
            "#define bfloat_of ptx_bfloat_of\n"
            "#endif"},
};

enum {
    F64 = RSG_NEEDS_F64,
    SUBNORMALS = RSG_NEEDS_SUBNORMALS,
    DIVISION = RSG_NEEDS_DIVISION | RSG_NEEDS_SUBNORMALS
};

#define ROW(name, ...) [RSD_KERNEL_##name] = {.expression = __VA_ARGS__}
#define WITH(text, its_helpers, its_needs) (text), .helpers = (its_helpers), .needs = (its_needs)
#define TRUNCATED "clamp_i32(truncated($x), (i32)$low, (i32)$high)"
#define EXTENDED "(i32)((($x & $mask) ^ $sign) - $sign)"
#define EXTENDED_BYTE "(i32)((((u32)($x < $most ? $x : $most) & $mask) ^ $sign) - $sign)"
#define AT_LEAST(text) text " > $least ? " text " : $least"
#define SIGNED "(i32)(($x ^ $sign) - $sign)"
#define CLAMPED_NARROW SIGNED " < $least ? $least : " SIGNED " > (i32)$most ? (i32)$most : " SIGNED
#define ODD_INT32 "($x | (($x & 0xFF) + 0xFF)) & ~0xFFu"

/* Each result is converted to its kernel's output type. Some GPUs drop the sign of a NaN that they
 * compute with, so the arithmetic passes NaNs by. */
static const rsg_formula formulas[RSD_KERNEL_COUNT] = {
    ROW(f32_from_bool, "$x != 0"),
    ROW(f32_from_u4, "$x & 15"),
    ROW(f32_from_i4, "(($x & 15) ^ 8) - 8"),
    ROW(f32_from_u8, "$x"),
    ROW(f32_from_i8, "$x"),
    ROW(f32_from_u16, "$x"),
    ROW(f32_from_i16, "$x"),
    ROW(f32_from_i32, "$x"),
    ROW(f32_from_u32, "$x"),
    ROW(f32_from_i64, "$x"),
    ROW(odd_f32_from_int32, "$sign ? (f32)(i32)(($x + 0x1000000) >> 25 ? " ODD_INT32 " : $x) : "
                            "(f32)($x >> 24 ? " ODD_INT32 " : $x)"),
    ROW(f32_from_f16, WITH("decode($x, $half)", DECODE, 0)),
    ROW(f32_from_bf16, "f32_of((u32)$x << 16)"),
    ROW(f32_from_e5m2fnuz, WITH("decode($x, $format)", DECODE, 0)),
    ROW(f32_from_subhalf, WITH("decode($x, $format)", DECODE, 0)),
    ROW(f32_from_e8m0, "f32_of($x == 0 ? 0x400000u : $x == 255 ? 0x7FC00000u : (u32)$x << 23)"),
    ROW(f32_from_f64, WITH("$x", 0, F64 | SUBNORMALS)),
    ROW(odd_f32_from_f64, WITH("round_to_odd($x)", ROUND_TO_ODD, F64 | SUBNORMALS)),
    ROW(clamp_f32, WITH("saturate_f32($x, $high)", SATURATE_F32, SUBNORMALS)),
    ROW(bool_from_bits8, "($x & $most) != 0"),
    ROW(bool_from_bits16, "($x & $most) != 0"),
    ROW(bool_from_bits32, "($x & $most) != 0"),
    ROW(bool_from_bits64, "($x & $most) != 0"),
    ROW(int8_from_f32, WITH(TRUNCATED " & $mask", CLAMP_I32, 0)),
    ROW(int16_from_f32, WITH(TRUNCATED, CLAMP_I32, 0)),
    ROW(i32_from_f32, "truncated($x)"),
    ROW(u32_from_f32, "$x >= 0x1p32f ? 0xFFFFFFFFu : (u32)($x > 0.0f ? $x : 0.0f)"),
    ROW(f16_from_f32, WITH("encode($x, $half)", ENCODE, 0)),
    ROW(bf16_from_f32, WITH("bfloat_of(bits_of_f32($x))", BFLOAT, 0)),
    ROW(minifloat_from_f32, WITH("encode($x, $format)", ENCODE, 0)),
    ROW(f64_from_f32, WITH("$x", 0, F64 | SUBNORMALS)),
    ROW(f64_from_int8, WITH(EXTENDED_BYTE, 0, F64)),
    ROW(f64_from_int16, WITH(EXTENDED, 0, F64)),
    ROW(f64_from_i32, WITH("$x", 0, F64)),
    ROW(f64_from_u32, WITH("$x", 0, F64)),
    ROW(f64_from_i64, WITH("$x", 0, F64)),
    ROW(f64_from_u64, WITH("$x", 0, F64)),
    ROW(odd_f64_from_i64,
        WITH("((u64)$x + ((u64)1 << 53)) >> 54 ? (i64)shorten_to_odd((u64)$x) : $x", SHORTEN_TO_ODD,
             F64)),
    ROW(odd_f64_from_u64, WITH("$x >> 53 ? shorten_to_odd($x) : $x", SHORTEN_TO_ODD, F64)),
    ROW(clamp_f64, WITH("saturate_f64($x, $high)", SATURATE_F64, F64)),
    ROW(i32_from_f64, WITH("clamp_f64($x == $x ? $x : 0.0, $low, $high)", CLAMP_F64, F64)),
    ROW(u32_from_f64, WITH("clamp_f64($x == $x ? $x : 0.0, $low, $high)", CLAMP_F64, F64)),
    ROW(i64_from_f64, WITH("$x >= 0x1p63 ? 0x7FFFFFFFFFFFFFFF : "
                           "(i64)clamp_f64($x == $x ? $x : 0.0, -0x1p63, 0x1.fffffffffffffp62)",
                           CLAMP_F64, F64)),
    ROW(u64_from_f64, WITH("$x >= 0x1p64 ? ~(u64)0 : "
                           "(u64)clamp_f64($x == $x ? $x : 0.0, 0.0, 0x1.fffffffffffffp63)",
                           CLAMP_F64, F64)),
    ROW(int8_from_int8, "((($x & $mask) ^ $sign) - $sign) & $most"),
    ROW(int16_from_int8, AT_LEAST(EXTENDED_BYTE)),
    ROW(int32_from_int8, AT_LEAST(EXTENDED_BYTE)),
    ROW(int32_from_int16, AT_LEAST(EXTENDED)),
    ROW(int64_from_int8, AT_LEAST(EXTENDED_BYTE)),
    ROW(int64_from_int16, AT_LEAST(EXTENDED)),
    ROW(int64_from_i32, AT_LEAST("$x")),
    ROW(int64_from_u32, "$x"),
    ROW(finite8, "$x - (($x & 0x7F) == $infinity)"),
    ROW(finite16, "$x - (($x & 0x7FFF) == $infinity)"),
    ROW(clamp_int8, CLAMPED_NARROW),
    ROW(clamp_int16, CLAMPED_NARROW),
    ROW(clamp_i32, "$x < $least ? $least : $x > (i32)$most ? (i32)$most : $x"),
    ROW(clamp_u32, "$x > $most ? $most : $x"),
    ROW(clamp_i64, "$x < $least ? $least : $x > (i64)$most ? (i64)$most : $x"),
    ROW(clamp_u64, "$x > $most ? $most : $x"),
    ROW(int32_from_int64, "$x"),
    ROW(int16_from_int64, "$x"),
    ROW(int8_from_int64, "$x & $mask"),
    ROW(int16_from_int32, "$x"),
    ROW(int8_from_int32, "$x & $mask"),
    ROW(int8_from_int16, "$x & $mask"),
    ROW(swap16, "$x << 8 | $x >> 8"),
    ROW(swap32, WITH("reverse_bytes($x)", REVERSE, 0)),
    ROW(swap64,
        WITH("(u64)reverse_bytes((u32)$x) << 32 | reverse_bytes((u32)($x >> 32))", REVERSE, 0)),
    ROW(affine, WITH("choose($x != $x, $x, times(minus($x, zero), scale))", CHOOSE, SUBNORMALS)),
    ROW(divide, WITH("quotient($x, scale, choose($x != $x, $x, times($x, scale)))",
                     CHOOSE | QUOTIENT, DIVISION)),
    ROW(quantize,
        WITH("plus(nearest_whole(quotient($x, scale, 0.0f)), zero)", CHOOSE | QUOTIENT, DIVISION)),
};

const rsg_formula *rsg_formula_of(rsd_kernel_id kernel)
{
    return &formulas[kernel];
}

void rsg_write_helpers(rsg_code *code, unsigned helpers, restride_gpu_target target)
{
    for (int i = 0; i < RSD_COUNT_OF(helper_texts); i++) {
        if (helpers >> i & 1) {
            rsg_blank_line(code);
            rsg_verbatim(code, helper_texts[i]);
        }
    }
    for (int i = 0; target == RESTRIDE_GPU_CUDA && i < RSD_COUNT_OF(ptx_forms); i++) {
        if (helpers & ptx_forms[i].helper) {
            rsg_blank_line(code);
            rsg_verbatim(code, ptx_forms[i].text);
        }
    }
}
