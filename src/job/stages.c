/*
 * Finds the kernel calls for a stage. Casts pass through a hub (f32, f64 or a plain integer), so
 * the number of kernels grows with the number of types and not with that of their pairs.
 */
#include "job/stages.h"

#include "base/exports.h"

typedef struct call_list {
    int count;
    rsd_call calls[RSD_MAX_CALLS];
} call_list;

static rsd_constants *add(call_list *r, rsd_kernel_id kernel)
{
    r->calls[r->count] = (rsd_call){.kernel = kernel};
    return &r->calls[r->count++].constants;
}

static uint32_t mask_of(restride_dtype dtype)
{
    return UINT32_MAX >> (32 - rsd_dtypes[dtype].bits);
}

static void add_clamp(call_list *r, rsd_kernel_id kernel, restride_dtype dtype)
{
    rsd_constants *k = add(r, kernel);
    k->high = rsd_largest_float(dtype);
    k->low = -k->high;
}

/* From 16 bits or fewer, by a kernel that extends the sign. */
static rsd_constants *widen(call_list *r, rsd_kernel_id kernel, restride_dtype from)
{
    rsd_constants *k = add(r, kernel);
    k->mask = mask_of(from);
    k->sign_bit = rsd_is_signed(from) ? k->mask / 2 + 1 : 0;
    k->least = -(int64_t)k->sign_bit;
    k->most = from == RESTRIDE_BOOL ? 1 : UINT8_MAX;
    return k;
}

static void widen_to_int32(call_list *r, restride_dtype from)
{
    widen(r, rsd_width(from) == 1 ? RSD_KERNEL_int32_from_int8 : RSD_KERNEL_int32_from_int16, from);
}

/* For a type whose values are all f32's. */
static void decode(call_list *r, restride_dtype from)
{
    static const rsd_kernel_id decoders[RSD_DTYPE_COUNT] = {
        [RESTRIDE_BOOL] = RSD_KERNEL_f32_from_bool,
        [RESTRIDE_I4] = RSD_KERNEL_f32_from_i4,
        [RESTRIDE_U4] = RSD_KERNEL_f32_from_u4,
        [RESTRIDE_I8] = RSD_KERNEL_f32_from_i8,
        [RESTRIDE_U8] = RSD_KERNEL_f32_from_u8,
        [RESTRIDE_I16] = RSD_KERNEL_f32_from_i16,
        [RESTRIDE_U16] = RSD_KERNEL_f32_from_u16,
        [RESTRIDE_F16] = RSD_KERNEL_f32_from_f16,
        [RESTRIDE_BF16] = RSD_KERNEL_f32_from_bf16,
        [RESTRIDE_F8E4M3FN] = RSD_KERNEL_f32_from_subhalf,
        [RESTRIDE_F8E4M3FNUZ] = RSD_KERNEL_f32_from_subhalf,
        [RESTRIDE_F8E5M2] = RSD_KERNEL_f32_from_subhalf,
        [RESTRIDE_F8E5M2FNUZ] = RSD_KERNEL_f32_from_e5m2fnuz,
        [RESTRIDE_F4E2M1] = RSD_KERNEL_f32_from_subhalf,
        [RESTRIDE_F8E8M0] = RSD_KERNEL_f32_from_e8m0,
    };
    if (rsd_has_odd_width(from)) {
        widen(r, RSD_KERNEL_int8_from_int8, from);
        add(r, RSD_KERNEL_f32_from_i8);
    } else if (from != RESTRIDE_F32) {
        add(r, decoders[from])->format = rsd_dtypes[from].format;
    }
}

/* Exact, but for 64-bit integers, which round to odd if another rounding follows. */
static void to_f64(call_list *r, restride_dtype from, bool odd)
{
    if (!rsd_is_float(from) && rsd_width(from) <= 2) {
        widen(r, rsd_width(from) == 1 ? RSD_KERNEL_f64_from_int8 : RSD_KERNEL_f64_from_int16, from);
    } else if (rsd_dtypes[from].fits_f32) {
        decode(r, from);
        add(r, RSD_KERNEL_f64_from_f32);
    } else if (from == RESTRIDE_I32 || from == RESTRIDE_U32) {
        add(r, from == RESTRIDE_I32 ? RSD_KERNEL_f64_from_i32 : RSD_KERNEL_f64_from_u32);
    } else if (from == RESTRIDE_I64) {
        add(r, odd ? RSD_KERNEL_odd_f64_from_i64 : RSD_KERNEL_f64_from_i64);
    } else if (from == RESTRIDE_U64) {
        add(r, odd ? RSD_KERNEL_odd_f64_from_u64 : RSD_KERNEL_f64_from_u64);
    }
}

static void to_f32(call_list *r, restride_dtype from, bool odd)
{
    if (rsd_dtypes[from].fits_f32) {
        decode(r, from);
    } else if (rsd_width(from) == 4 && odd) {
        add(r, RSD_KERNEL_odd_f32_from_int32)->sign_bit = rsd_is_signed(from) ? 1U << 31 : 0;
    } else if (rsd_width(from) == 4) {
        add(r, rsd_is_signed(from) ? RSD_KERNEL_f32_from_i32 : RSD_KERNEL_f32_from_u32);
    } else if (from == RESTRIDE_I64 && !odd) {
        add(r, RSD_KERNEL_f32_from_i64);
    } else {
        to_f64(r, from, true);
        add(r, odd ? RSD_KERNEL_odd_f32_from_f64 : RSD_KERNEL_f32_from_f64);
    }
}

/* Whether `from` has no infinity, and no value beyond the range of the float type `to`. */
static bool stays_in_range(restride_dtype from, restride_dtype to)
{
    if (from == RESTRIDE_BOOL)
        return true;
    if (rsd_is_integer(from))
        return (double)rsd_integer_max(from) + 1 <= rsd_largest_float(to);
    const rsd_minifloat own = rsd_dtypes[from].format;
    return own.sign_bit != 0 && own.infinity == 0 &&
           rsd_largest_float(from) <= rsd_largest_float(to);
}

static void to_float(call_list *r, restride_dtype from, restride_dtype to, bool saturate)
{
    if (to == RESTRIDE_F64) {
        to_f64(r, from, false);
        if (saturate && rsd_is_float(from))
            add_clamp(r, RSD_KERNEL_clamp_f64, to);
        return;
    }

    /* Saturating to its own type, a value changes only if it is infinite. */
    if (from == to && rsd_width(to) <= 2 && rsd_dtypes[to].bits >= 8) {
        if (!stays_in_range(from, to))
            add(r, rsd_width(to) == 1 ? RSD_KERNEL_finite8 : RSD_KERNEL_finite16)->format =
                rsd_dtypes[to].format;
        return;
    }

    /* An integer that f32 has to round is beyond the range of every narrower float but bf16. */
    to_f32(r, from, to == RESTRIDE_BF16 || (to != RESTRIDE_F32 && rsd_is_float(from)));
    if (rsd_width(to) == 1) {
        rsd_minifloat *format = &add(r, RSD_KERNEL_minifloat_from_f32)->format;
        *format = rsd_dtypes[to].format;
        /* Where it makes no difference, saturating is less work for a GPU. */
        if (saturate || stays_in_range(from, to))
            format->overflow = format->largest;
        return;
    }
    if (saturate && !stays_in_range(from, to))
        add_clamp(r, RSD_KERNEL_clamp_f32, to);
    if (to != RESTRIDE_F32)
        add(r, to == RESTRIDE_F16 ? RSD_KERNEL_f16_from_f32 : RSD_KERNEL_bf16_from_f32);
}

/* Keeps the low bits of an integer of `width` bytes. */
static void narrow(call_list *r, int width, restride_dtype to)
{
    static const rsd_kernel_id kernels[][5] = {
        [2] = {[1] = RSD_KERNEL_int8_from_int16},
        [4] = {[1] = RSD_KERNEL_int8_from_int32, [2] = RSD_KERNEL_int16_from_int32},
        [8] = {[1] = RSD_KERNEL_int8_from_int64,
               [2] = RSD_KERNEL_int16_from_int64,
               [4] = RSD_KERNEL_int32_from_int64}};
    if (rsd_width(to) < width)
        add(r, kernels[width][rsd_width(to)])->mask = mask_of(to);
}

/* Keeps the value, or else its low bits. */
static void wrap(call_list *r, restride_dtype from, restride_dtype to)
{
    if (rsd_width(from) == 1 && rsd_width(to) == 1) {
        if (rsd_dtypes[from].bits < 8 || rsd_dtypes[to].bits < 8)
            widen(r, RSD_KERNEL_int8_from_int8, from)->most = mask_of(to);
    } else if (rsd_width(to) <= rsd_width(from)) {
        narrow(r, rsd_width(from), to);
    } else if (rsd_width(to) == 2) {
        widen(r, RSD_KERNEL_int16_from_int8, from);
    } else if (rsd_width(to) == 4) {
        widen_to_int32(r, from);
    } else if (rsd_width(from) == 4) {
        add(r, rsd_is_signed(from) ? RSD_KERNEL_int64_from_i32 : RSD_KERNEL_int64_from_u32)->least =
            rsd_integer_min(from);
    } else {
        widen(r, rsd_width(from) == 1 ? RSD_KERNEL_int64_from_int8 : RSD_KERNEL_int64_from_int16,
              from);
    }
}

/* Clamps in the source's own width. A code of under 8 bits first becomes a whole byte. */
static void clamp_integer(call_list *r, restride_dtype from, restride_dtype to)
{
    static const rsd_kernel_id kernels[][2] = {
        [1] = {RSD_KERNEL_clamp_int8, RSD_KERNEL_clamp_int8},
        [2] = {RSD_KERNEL_clamp_int16, RSD_KERNEL_clamp_int16},
        [4] = {RSD_KERNEL_clamp_u32, RSD_KERNEL_clamp_i32},
        [8] = {RSD_KERNEL_clamp_u64, RSD_KERNEL_clamp_i64}};
    const bool is_signed = rsd_is_signed(from);
    restride_dtype whole = from;
    if (rsd_dtypes[from].bits < 8) {
        whole = is_signed ? RESTRIDE_I8 : RESTRIDE_U8;
        wrap(r, from, whole);
    }
    rsd_constants *k = add(r, kernels[rsd_width(from)][is_signed]);
    k->least = rsd_max(rsd_integer_min(from), rsd_integer_min(to));
    k->most = rsd_integer_max(rsd_integer_max(from) < rsd_integer_max(to) ? from : to);
    k->sign_bit = is_signed && rsd_width(from) < 4 ? mask_of(whole) / 2 + 1 : 0;
    wrap(r, whole, to);
}

static void add_truncation(call_list *r, rsd_kernel_id kernel, restride_dtype to)
{
    rsd_constants *k = add(r, kernel);
    k->low = (double)rsd_integer_min(to);
    k->high = (double)rsd_integer_max(to);
    k->mask = mask_of(to);
}

/* Toward zero, saturating. */
static void truncate_to_integer(call_list *r, restride_dtype from, restride_dtype to)
{
    if (rsd_width(to) == 8) {
        to_f64(r, from, false);
        add(r, to == RESTRIDE_U64 ? RSD_KERNEL_u64_from_f64 : RSD_KERNEL_i64_from_f64);
    } else if (from == RESTRIDE_F64) {
        add_truncation(r, to == RESTRIDE_U32 ? RSD_KERNEL_u32_from_f64 : RSD_KERNEL_i32_from_f64,
                       to);
        narrow(r, 4, to);
    } else if (rsd_width(to) == 4) {
        decode(r, from);
        add(r, to == RESTRIDE_U32 ? RSD_KERNEL_u32_from_f32 : RSD_KERNEL_i32_from_f32);
    } else {
        decode(r, from);
        add_truncation(r, rsd_width(to) == 1 ? RSD_KERNEL_int8_from_f32 : RSD_KERNEL_int16_from_f32,
                       to);
    }
}

static void between_integers(call_list *r, restride_dtype from, restride_dtype to, bool saturate)
{
    const bool fits = rsd_integer_min(from) >= rsd_integer_min(to) &&
                      rsd_integer_max(from) <= rsd_integer_max(to);
    if (fits || !saturate) {
        wrap(r, from, to);
    } else if (rsd_width(to) > rsd_width(from)) {
        /* A wider type lacks only the negative values, and widening can raise those to 0. */
        wrap(r, from, to);
        r->calls[r->count - 1].constants.least = 0;
    } else {
        clamp_integer(r, from, to);
    }
}

/* A value is true if it has any bit but a float's sign. e8m0 has no code for zero. */
static void to_bool(call_list *r, restride_dtype from)
{
    static const rsd_kernel_id kernels[] = {[1] = RSD_KERNEL_bool_from_bits8,
                                            [2] = RSD_KERNEL_bool_from_bits16,
                                            [4] = RSD_KERNEL_bool_from_bits32,
                                            [8] = RSD_KERNEL_bool_from_bits64};
    if (from == RESTRIDE_F8E8M0) {
        decode(r, from);
        from = RESTRIDE_F32;
    }
    const rsd_minifloat format = rsd_dtypes[from].format;
    const bool has_negative_zero =
        rsd_is_float(from) && (format.nan == 0 || format.nan != format.sign_bit);
    add(r, kernels[rsd_width(from)])->most =
        UINT64_MAX >> (64 - rsd_dtypes[from].bits + has_negative_zero);
}

static void cast(call_list *r, restride_dtype from, restride_dtype to, bool saturate)
{
    if (from == to && !(saturate && rsd_is_float(to) && to != RESTRIDE_F8E8M0))
        return;
    if (to == RESTRIDE_BOOL) {
        to_bool(r, from);
    } else if (rsd_is_float(to)) {
        to_float(r, from, to, saturate);
    } else if (rsd_is_float(from)) {
        truncate_to_integer(r, from, to);
    } else if (from == RESTRIDE_BOOL) {
        if (rsd_width(to) == 1)
            to_bool(r, from); /* any byte but 0 is true */
        else
            wrap(r, from, to);
    } else {
        between_integers(r, from, to, saturate);
    }
}

static rsd_routine finish(rsd_context *cx, const call_list *r, restride_dtype from,
                          restride_dtype to)
{
    int widest = rsd_width(from);
    for (int i = 0; i < r->count; i++)
        widest = (int)rsd_max(widest, rsd_kernel_infos[r->calls[i].kernel].out_width);
    return (rsd_routine){rsd_width(from), rsd_width(to), widest, r->count,
                         RSD_COPY(cx, rsd_call, r->calls, r->count)};
}

RSD_FOR_GPU rsd_routine rsd_cast_routine(rsd_context *cx, restride_dtype from, restride_dtype to,
                                         bool saturate)
{
    call_list r;
    r.count = 0;
    cast(&r, from, to, saturate);
    return finish(cx, &r, from, to);
}

rsd_routine rsd_odd_f64_routine(rsd_context *cx, restride_dtype from)
{
    call_list r = {0};
    to_f64(&r, from, true);
    return finish(cx, &r, from, RESTRIDE_F64);
}

rsd_routine rsd_dequantizing_routine(rsd_context *cx, restride_dtype from)
{
    call_list r = {0};
    to_f32(&r, from, false);
    add(&r, RSD_KERNEL_affine);
    return finish(cx, &r, from, RESTRIDE_F32);
}

void rsd_prepare_stage(rsd_context *cx, rsd_stage *stage)
{
    static const rsd_kernel_id swaps[] = {
        [2] = RSD_KERNEL_swap16, [4] = RSD_KERNEL_swap32, [8] = RSD_KERNEL_swap64};
    static const rsd_kernel_id lookups[] = {[1] = RSD_KERNEL_look_up8,
                                            [2] = RSD_KERNEL_look_up16,
                                            [4] = RSD_KERNEL_look_up32,
                                            [8] = RSD_KERNEL_look_up64};
    call_list r;
    r.count = 0;
    switch (stage->kind) {
    case RSD_STAGE_CAST:
        cast(&r, stage->from, stage->to, stage->overflow == RESTRIDE_OVERFLOW_SATURATE);
        break;
    case RSD_STAGE_AFFINE:
        add(&r, RSD_KERNEL_affine);
        break;
    case RSD_STAGE_QUANTIZE:
        add(&r, rsd_is_float(stage->to) ? RSD_KERNEL_divide : RSD_KERNEL_quantize);
        cast(&r, RESTRIDE_F32, stage->to, true);
        break;
    case RSD_STAGE_LOOKUP:
        add(&r, lookups[rsd_width(stage->to)]);
        break;
    case RSD_STAGE_SWAP:
        add(&r, swaps[rsd_width(stage->from)]);
        break;
    }
    stage->routine = finish(cx, &r, stage->from, stage->to);
}
