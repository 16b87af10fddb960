#include "layout/recurrent.h"

#include "base/text.h"
#include "layout/missing_shape.h"

enum {
    TILE = 16,
    LSTM_GATES = 4
};

/* The axis `letter`, with the gap that starts its hidden rows on a tile of their own. */
static const char *two_segments(rsd_context *cx, char letter, int64_t input_size)
{
    int64_t gap = rsd_round_up(input_size, TILE) - input_size;
    return rsd_format(cx, "(%c+%lld@%lld)", letter, (long long)gap, (long long)input_size);
}

/* Counts from 1 for the last axis. A tensor with too few axes gains leading ones. */
static int64_t extent_from_end(const rsd_facts *facts, int position)
{
    return facts->rank < position ? 1 : facts->extents[facts->rank - position];
}

static void check_gates(rsd_context *cx, const rsd_facts *facts, int64_t hidden_size)
{
    int64_t columns = extent_from_end(facts, 1);
    if (columns % hidden_size != 0)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                 "hidden_size=%lld does not divide the extent of N, the last axis, which is %lld",
                 (long long)hidden_size, (long long)columns);
}

const char *rsd_spell_rnn(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    const long long input_size = values[0], hidden_size = values[1];
    const char *k = "k";
    if (facts->extents) {
        check_gates(cx, facts, hidden_size);
        const long long rows = extent_from_end(facts, 2);
        if (rows == input_size + hidden_size)
            k = two_segments(cx, 'k', input_size);
        else if (rows != input_size && rows != hidden_size)
            rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                     "the extent of K, the last axis but one, is %lld, expected input_size (%lld), "
                     "hidden_size (%lld) or their sum (%lld)",
                     rows, input_size, hidden_size, input_size + hidden_size);
    }
    /* A tile holds c0 columns of 16 rows, but the vendor gives its shape as 16 by c0. */
    const char *whole = rsd_format(cx, "((n%%{hidden_size})%%{c0} %s%%16)", k);
    const char *tile = values[2] == TILE ? rsd_format(cx, "(n%%{hidden_size})%%16, %s%%16", k)
                                         : rsd_format(cx, "%s/{c0}, %s%%{c0}", whole, whole);
    return rsd_format(cx, "[..., %s/16, (n/{hidden_size} (n%%{hidden_size})/{c0}), %s]", k, tile);
}

/* The columns that `blocks` blocks hold. Those that make no whole gate are refused later. */
static int64_t columns_in(rsd_context *cx, int64_t blocks, int64_t hidden_size, int64_t c0)
{
    return rsd_product(cx, blocks / rsd_ceil_div(hidden_size, c0), hidden_size);
}

void rsd_imply_rnn(rsd_context *cx, rsd_shape stored, const int64_t *values, int64_t *extents)
{
    if (stored.rank == 0)
        return;
    const int64_t input_size = values[0], hidden_size = values[1];
    const int64_t input_tiles = rsd_ceil_div(input_size, TILE);
    const int64_t hidden_tiles = rsd_ceil_div(hidden_size, TILE);
    const int64_t tiles = stored.extent[0];
    extents[1] = columns_in(cx, stored.extent[1], hidden_size, values[2]);

    /* Two different sizes that take as many tiles cannot be told apart. */
    if (tiles == input_tiles + hidden_tiles)
        extents[0] = input_size + hidden_size;
    else if (tiles == input_tiles && (tiles != hidden_tiles || input_size == hidden_size))
        extents[0] = input_size;
    else if (tiles == hidden_tiles && tiles != input_tiles)
        extents[0] = hidden_size;
}

static int64_t lstm_hidden_size(rsd_context *cx, long long columns, long long given)
{
    if (columns >= 0 && given != 0 && columns != LSTM_GATES * given)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                 "the extent of N is %lld, expected 4 gates of hidden_size=%lld", columns, given);
    if (given == 0 && (columns == 0 || columns % LSTM_GATES != 0))
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                 "the extent of N is %lld, expected a positive multiple of 4, for an LSTM's gates",
                 columns);
    return given != 0 ? given : columns / LSTM_GATES;
}

static int64_t lstm_input_size(rsd_context *cx, long long rows, long long given,
                               long long hidden_size)
{
    if (rows >= 0 && given != 0 && rows != given + hidden_size)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                 "the extent of C is %lld, expected the sum of input_size (%lld) and hidden_size "
                 "(%lld)",
                 rows, given, hidden_size);
    if (given == 0 && rows < hidden_size)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                 "the extent of C is %lld, expected at least hidden_size, which is N/4 = %lld",
                 rows, hidden_size);
    return given != 0 ? given : rows - hidden_size;
}

const char *rsd_spell_lstm(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    const int64_t columns = facts->extents[0], rows = facts->extents[1];
    if ((rows < 0 && values[0] == 0) || (columns < 0 && values[1] == 0))
        rsd_fail(
            cx, RESTRIDE_ERROR_SHAPE,
            "FRACTAL_ZN_LSTM %s, or the sizes, as FRACTAL_ZN_LSTM(input_size=...,hidden_size=...)",
            rsd_ask_for_shape(cx, facts, "NC", facts->extents));
    values[1] = lstm_hidden_size(cx, columns, values[1]);
    values[0] = lstm_input_size(cx, rows, values[0], values[1]);
    const char *c = two_segments(cx, 'c', values[0]);
    return rsd_format(
        cx, "[%s/16, (n/{hidden_size} (n%%{hidden_size})/16), (n%%{hidden_size})%%16, %s%%16]", c,
        c);
}

void rsd_imply_lstm(rsd_context *cx, rsd_shape stored, const int64_t *values, int64_t *extents)
{
    (void)stored;
    extents[0] = rsd_product(cx, LSTM_GATES, values[1]);
    extents[1] = values[0] + values[1];
}

const char *rsd_spell_bias(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    if (facts->extents)
        check_gates(cx, facts, values[0]);
    return NULL;
}

void rsd_imply_bias(rsd_context *cx, rsd_shape stored, const int64_t *values, int64_t *extents)
{
    if (stored.rank > 0)
        extents[0] = columns_in(cx, stored.extent[0] / values[1], values[0], values[1]);
}
