/*
 * Included by elements.h: the kernels of an audit. They are reductions on integers, which the
 * compiler may reorder and so can vectorize. A float's magnitude is ordered as its bits are.
 */

/* The top bit of `offset` or of what is left of the span shows a code outside the range. */
#define DEFINE_SCREEN(bits)                                                                        \
    TARGET RSD_INLINE bool screen_batches##bits(const char *codes, int64_t count,                  \
                                                const rsd_code_range *range)                       \
    {                                                                                              \
        typedef uint##bits##_t word;                                                               \
        const word mask = (word)range->mask, least = (word)range->least, span = (word)range->span; \
        word misses = 0;                                                                           \
        for (int64_t i = 0; i < (count & -RSD_BATCH); i++) {                                       \
            word code;                                                                             \
            memcpy(&code, codes + i * sizeof code, sizeof code);                                   \
            const word offset = (word)((code & mask) - least);                                     \
            misses |= offset | (word)(span - offset);                                              \
        }                                                                                          \
        return misses >> ((bits)-1) == 0;                                                          \
    }                                                                                              \
    TARGET static bool screen##bits(const char *codes, int64_t count, const rsd_code_range *range) \
    {                                                                                              \
        return screen_batches##bits(codes, count, range) &&                                        \
               (count % RSD_BATCH == 0 ||                                                          \
                screen_batches##bits(codes + (count - RSD_BATCH) * ((bits) / 8), RSD_BATCH,        \
                                     range));                                                      \
    }

DEFINE_SCREEN(8)
DEFINE_SCREEN(16)
DEFINE_SCREEN(32)
DEFINE_SCREEN(64)

typedef float real32;
typedef double real64;
#define bits_of_real32 bits_of
#define bits_of_real64 bits_of_double
#define real32_of float_of
#define real64_of double_of

/*
 * An error's key is ordered as the error is. The 1 that it adds to the exponent carries into the
 * sign for an infinity or a NaN, so the largest key is that of a finite error.
 */
#define DEFINE_ERROR_KEYS(bits, exponent_one)                                                      \
    RSD_INLINE real##bits real##bits##_at(const char *values, int64_t i)                           \
    {                                                                                              \
        real##bits x;                                                                              \
        memcpy(&x, values + i * sizeof x, sizeof x);                                               \
        return x;                                                                                  \
    }                                                                                              \
    RSD_INLINE int##bits##_t key_of##bits(real##bits difference)                                   \
    {                                                                                              \
        return (int##bits##_t)((bits_of_real##bits(difference) & INT##bits##_MAX) +                \
                               (exponent_one));                                                    \
    }                                                                                              \
    RSD_INLINE double error_of##bits(int##bits##_t key)                                            \
    {                                                                                              \
        return key == 0 ? 0 : real##bits##_of((uint##bits##_t)key - (exponent_one));               \
    }

DEFINE_ERROR_KEYS(32, UINT32_C(1) << 23)
DEFINE_ERROR_KEYS(64, UINT64_C(1) << 52)

#define LARGER(a, b) ((a) > (b) ? (a) : (b))

#define SMALLER(a, b) ((a) < (b) ? (a) : (b))

/*
 * The main loop has few comparisons, which are slow where they make masks. It takes an infinity for
 * a NaN, and notes that it saw one, so that a second loop can correct the counts. An infinity that
 * stays one is in range.
 */
#define DEFINE_TALLY(bits)                                                                         \
    TARGET static bool tally##bits(const rsd_audited_values *values, int64_t count,                \
                                   rsd_tally *tally)                                               \
    {                                                                                              \
        typedef uint##bits##_t word;                                                               \
        const char *befores = values->before, *afters = values->after, *judges = values->judged;   \
        const real##bits above = (real##bits)values->above, below = (real##bits)values->below;     \
        const word infinity = bits_of_real##bits(INFINITY), magnitude = INT##bits##_MAX;           \
        word numbers = 0, inside = 0, zeroed = 0, nearest_infinity = ~(word)0;                     \
        int##bits##_t largest = 0;                                                                 \
        for (int64_t i = 0; i < (count & -RSD_TALLY_STEP); i++) {                                  \
            const real##bits before = real##bits##_at(befores, i);                                 \
            const real##bits after = real##bits##_at(afters, i);                                   \
            const real##bits judged = real##bits##_at(judges, i);                                  \
            const word past_infinity = (bits_of_real##bits(before) & magnitude) - infinity;        \
            const word is_finite = past_infinity >> ((bits)-1);                                    \
            const word is_inside = is_finite & -(word)((judged > above) & (judged < below));       \
            const word error = bits_of_real##bits(before - after) & magnitude;                     \
            nearest_infinity = SMALLER(nearest_infinity, past_infinity);                           \
            numbers += is_finite;                                                                  \
            inside += is_inside;                                                                   \
            zeroed += SMALLER(is_inside, error) & -(word)(after == 0);                             \
            largest = LARGER(largest, key_of##bits(before - after));                               \
        }                                                                                          \
        for (int64_t i = 0; nearest_infinity == 0 && i < (count & -RSD_TALLY_STEP); i++) {         \
            const real##bits before = real##bits##_at(befores, i);                                 \
            const word is_infinite = (bits_of_real##bits(before) & magnitude) == infinity;         \
            numbers += is_infinite;                                                                \
            inside += is_infinite & (before == real##bits##_at(afters, i));                        \
        }                                                                                          \
        *tally = (rsd_tally){count - (int64_t)numbers, (int64_t)(numbers - inside),                \
                             (int64_t)zeroed, error_of##bits(largest)};                            \
        return true;                                                                               \
    }

DEFINE_TALLY(32)
DEFINE_TALLY(64)

/* The largest bits as signed are the highest value's, and as unsigned the lowest negative one's. */
TARGET static bool tally_ordinary32(const rsd_audited_values *values, int64_t count,
                                    rsd_tally *tally)
{
    const char *befores = values->before, *afters = values->after, *judges = values->judged;
    int32_t highest = 0, zeroed = 0;
    uint32_t lowest = 0, largest = 0;
    for (int64_t i = 0; i < (count & -RSD_TALLY_STEP); i++) {
        const float before = real32_at(befores, i), after = real32_at(afters, i);
        const uint32_t judged = bits_of(real32_at(judges, i));
        const uint32_t error = bits_of(before - after) & F32_MAGNITUDE;
        highest = LARGER(highest, (int32_t)judged);
        lowest = LARGER(lowest, judged);
        largest = LARGER(largest, error);
        zeroed -= (int32_t)(all_if(after == 0) & all_if((int32_t)error > 0));
    }
    *tally = (rsd_tally){0, 0, zeroed, float_of(largest)};
    return largest < F32_INFINITY && (uint32_t)highest < bits_of((float)values->below) &&
           lowest < bits_of((float)values->above);
}

/* Few instruction sets have a maximum of 64 bits, so this uses the signs of differences. */
TARGET static bool tally_ordinary64(const rsd_audited_values *values, int64_t count,
                                    rsd_tally *tally)
{
    const char *befores = values->before, *afters = values->after, *judges = values->judged;
    const uint64_t above = bits_of_double(-values->above), below = bits_of_double(values->below);
    uint64_t inside = UINT64_MAX, zeroed = 0;
    int64_t largest = 0;
    for (int64_t i = 0; i < (count & -RSD_TALLY_STEP); i++) {
        const double before = real64_at(befores, i), after = real64_at(afters, i);
        const uint64_t judged = bits_of_double(real64_at(judges, i));
        const uint64_t error = bits_of_double(fabs(before - after));
        const uint64_t limit = below ^ ((above ^ below) & (uint64_t)((int64_t)judged >> 63));
        inside &= (judged & INT64_MAX) - limit;
        zeroed += ((bits_of_double(fabs(after)) - 1) & -error) >> 63;
        largest = LARGER(largest, (int64_t)error);
    }
    *tally = (rsd_tally){0, 0, (int64_t)zeroed, double_of((uint64_t)largest)};
    return inside >> 63 && isfinite(tally->largest_error);
}

TARGET static bool has_error(const rsd_audited_values *values, int64_t count, double least)
{
    const char *befores = values->before, *afters = values->after;
    const uint64_t first = bits_of_double(least), end = bits_of_double(INFINITY);
    uint64_t found = 0;
    for (int64_t i = 0; i < (count & -RSD_TALLY_STEP); i++) {
        const uint64_t error =
            bits_of_double(fabs((double)real32_at(befores, i) - real32_at(afters, i)));
        found |= ~(error - first) & (error - end);
    }
    return found >> 63;
}

#define AUDIT_ENTRIES                                                                              \
    {                                                                                              \
        {screen8, screen16, screen32, screen64}, {tally_ordinary32, tally_ordinary64},             \
            {tally32, tally64}, has_error                                                          \
    }
