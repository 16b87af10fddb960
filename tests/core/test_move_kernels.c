/*
 * Every move kernel of every table, on buffers of exactly its span, against a plain statement of
 * its contract. Weaves that need the planner's masks are in test_strategies.c.
 */
#include "kernel_sets.h"

enum {
    MOST_ROWS = 224
};

/* One call of a move kernel, with what it should leave in `out`. */
typedef struct move_case {
    int64_t n[RSD_MOVE_LOOPS];
    rsd_move_args move;
    guarded in;
    guarded out;
    uint8_t *expected;
    bool dense; /* no gaps in `out`, so that whole lines stay aligned */
} move_case;

/* Given the spans of the loops inside `first`, chooses the others' steps and makes the buffers. */
static void add_outer_loops(move_case *c, int first, int64_t in_span, int64_t out_span)
{
    for (int loop = first; loop < RSD_MOVE_LOOPS; loop++) {
        c->n[loop] = c->dense && loop == 1 ? 8 : ref_between(&generator, 1, 3);
        c->move.in_step[loop] = ref_between(&generator, 0, in_span + 9);
        c->move.out_step[loop] = out_span + ref_between(&generator, 0, c->dense ? 0 : 9);
        in_span += (c->n[loop] - 1) * c->move.in_step[loop];
        out_span += (c->n[loop] - 1) * c->move.out_step[loop];
    }
    c->in = noise(in_span);
    c->out = noise(out_span);
    c->expected = memcpy(ref_allocate(out_span, 1), c->out.data, c->out.size);
}

/* Where step `index` of the two outer loops starts. */
static int64_t outer_offset(const move_case *c, const int64_t *steps, int64_t index)
{
    return index % c->n[1] * steps[1] + index / c->n[1] * steps[2];
}

static void check_mover(const rsd_kernels *set, const char *name, int variant,
                        rsd_move_kernel *mover, move_case *c)
{
    rsd_prefetcher prefetcher = {0};
    mover((char *)c->out.data, (const char *)c->in.data, c->n, &c->move, &prefetcher);
    if (set->fence)
        set->fence();
    if (memcmp(c->out.data, c->expected, c->out.size) != 0 || !guarded_is_intact(&c->out))
        fail_msg("%s %s (%d) is wrong for the counts %d, %d, %d", set->name, name, variant,
                 (int)c->n[0], (int)c->n[1], (int)c->n[2]);
    free(c->expected);
    guarded_destroy(&c->in);
    guarded_destroy(&c->out);
}

/* Runs of `size` bytes that repeat the first `period` of their input. */
static void check_runs(const rsd_kernels *set, const char *name, rsd_move_kernel *mover,
                       int64_t size, int64_t period)
{
    move_case c = {.n = {size}, .dense = size % RSD_LANE == 0 && mover == set->copy_nontemporal};
    add_outer_loops(&c, 1, period, size);
    for (int64_t run = 0; run < c.n[1] * c.n[2]; run++)
        for (int64_t i = 0; i < size; i++)
            c.expected[outer_offset(&c, c.move.out_step, run) + i] =
                c.in.data[outer_offset(&c, c.move.in_step, run) + i % period];
    check_mover(set, name, (int)period, mover, &c);
}

TEST(copies_and_broadcasts)
{
    for (int number = 0; set_at(number); number++) {
        const rsd_kernels *set = set_at(number);
        for (int64_t count = 1; count < 700; count += 1 + count / 140 * 12) {
            check_runs(set, "copy", set->copy, count, count);
            check_runs(set, "copy by library", set->copy_by_library, count, count);
            if (set->copy_nontemporal)
                check_runs(set, "stream", set->copy_nontemporal, count, count);
            for (int i = 0; i < RSD_WIDTHS; i++)
                check_runs(set, "broadcast", set->broadcast[i], count << i, 1 << i);
        }
    }
}

TEST(fills_of_one_value)
{
    for (int number = 0; set_at(number); number++) {
        for (int64_t size = 1; size <= 160; size++) {
            for (int i = 0; i < RSD_WIDTHS && size % (1 << i) == 0; i++) {
                move_case c = {.n = {size}};
                add_outer_loops(&c, 1, 1 << i, size);
                c.move.in_step[1] = c.move.in_step[2] = 0;
                for (int64_t at = 0; at < c.n[1] * c.n[2] * size; at++)
                    c.expected[outer_offset(&c, c.move.out_step, at / size) + at % size] =
                        c.in.data[at % (1 << i)];
                check_mover(set_at(number), "fill", 1 << i, set_at(number)->broadcast[i], &c);
            }
        }
    }
}

TEST(crossings)
{
    for (int number = 0; set_at(number); number++) {
        for (int64_t size = 1; size < 200; size++) {
            move_case c = {.n = {size}, .move = {.in_partner = size + 3, .out_partner = size}};
            add_outer_loops(&c, 1, 2 * size + 3, 2 * size);
            for (int64_t at = 0; at < c.n[1] * c.n[2] * size; at++) {
                const uint8_t *in =
                    c.in.data + outer_offset(&c, c.move.in_step, at / size) + at % size;
                uint8_t *out =
                    c.expected + outer_offset(&c, c.move.out_step, at / size) + at % size;
                out[0] = (uint8_t)((in[0] & 15) | in[size + 3] << 4);
                out[size] = (uint8_t)(in[0] >> 4 | (in[size + 3] & 0xF0));
            }
            check_mover(set_at(number), "cross", 0, set_at(number)->cross, &c);
        }
    }
}

/* Rows of `size` bytes, in any order. Returns their span. */
static int64_t place_rows(int64_t count, int64_t size, bool dense, int64_t *rows)
{
    int order[MOST_ROWS];
    ref_permutation(&generator, (int)count, order);
    int64_t pitch = size + ref_between(&generator, 0, dense ? 0 : 5);
    for (int i = 0; i < count; i++)
        rows[i] = order[i] * pitch;
    return (count - 1) * pitch + size;
}

/* At least `lanes` lanes: exactly that, or with any remainder. */
static int64_t row_length(int lanes, int width, bool exact)
{
    int64_t least = lanes ? lanes * RSD_LANE / width : 1;
    return exact || ref_one_in(&generator, 4) ? least
                                              : ref_between(&generator, least, 2 * least + 20);
}

static int64_t join_rows(int64_t count, int64_t size, int64_t *rows)
{
    for (int i = 0; i < count; i++)
        rows[i] = i * size;
    return count * size;
}

/* Rows of `size` bytes that are all the same distance apart. Returns their span. */
static int64_t space_rows(int64_t count, int64_t size, int64_t *rows)
{
    int64_t gap = ref_between(&generator, 0, 5);
    return join_rows(count, size + gap, rows) - gap;
}

/* A kernel that walks even rows also takes rows shorter than its vectors, within limits. */
static void shorten_even_rows(const rsd_transposer *transposer, int width, move_case *c)
{
    if (transposer->traits & RSD_IN_EVEN) {
        c->n[0] = ref_between(&generator, 1, row_length(transposer->in_lanes, width, true));
        c->n[1] += row_length(transposer->out_lanes, width, true);
    } else {
        int64_t whole = row_length(transposer->out_lanes, width, true);
        c->n[1] = ref_between(&generator, (whole + 1) / 2, whole);
    }
}

static void repeat_end_rows(int64_t *rows, int64_t count)
{
    for (int i = 1; i <= RSD_SPARE_ROWS; i++) {
        rows[-i] = rows[0];
        rows[count - 1 + i] = rows[count - 1];
    }
}

static void check_transposer(const rsd_kernels *set, const rsd_transposer *transposer, int size_log)
{
    if (!transposer->by_width[size_log])
        return;
    int width = 1 << size_log;
    bool in_joined = transposer->traits & RSD_IN_JOINED;
    bool out_joined = transposer->traits & RSD_OUT_JOINED;
    bool in_even = transposer->traits & RSD_IN_EVEN;
    bool out_even = transposer->traits & RSD_OUT_EVEN;
    bool strided = transposer->traits & RSD_STRIDED;
    int64_t tables[2][MOST_ROWS + 2 * RSD_SPARE_ROWS] = {{0}};
    int64_t *in_rows = tables[0] + RSD_SPARE_ROWS, *out_rows = tables[1] + RSD_SPARE_ROWS;
    move_case c = {
        .move = {.in_rows = in_even ? NULL : in_rows, .out_rows = out_even ? NULL : out_rows},
        .dense = transposer->traits & RSD_NONTEMPORAL};
    c.n[0] = row_length(transposer->in_lanes, width, in_joined);
    c.n[1] = row_length(transposer->out_lanes, width, out_joined);
    if ((in_even || out_even) && ref_one_in(&generator, 2)) {
        shorten_even_rows(transposer, width, &c);
        out_joined = !in_even;
    }
    if (c.dense && out_joined)
        c.n[0] -= c.n[0] % 2;
    else if (c.dense)
        c.n[1] -= c.n[1] % (RSD_LINE / width);
    if (!out_even && ref_one_in(&generator, 2))
        c.move.swath =
            ref_between(&generator, row_length(transposer->out_lanes, width, true), c.n[1]);
    if (strided) {
        in_even = out_even = true;
        c.move.in_rows = c.move.out_rows = NULL;
    }
    int64_t in_span = in_joined ? join_rows(c.n[1], c.n[0] * width, in_rows)
                      : in_even ? space_rows(c.n[1], c.n[0] * width, in_rows)
                                : place_rows(c.n[1], c.n[0] * width, false, in_rows);
    int64_t out_span = out_joined ? join_rows(c.n[0], c.n[1] * width, out_rows)
                       : out_even ? space_rows(c.n[0], c.n[1] * width, out_rows)
                                  : place_rows(c.n[0], c.n[1] * width, c.dense, out_rows);
    c.move.in_step[1] = in_even ? in_rows[1] : 0;
    c.move.out_step[0] = out_even ? out_rows[1] : 0;
    repeat_end_rows(in_rows, c.n[1]);
    repeat_end_rows(out_rows, c.n[0]);
    add_outer_loops(&c, 2, in_span, out_span);
    for (int64_t k = 0; k < c.n[2]; k++)
        for (int64_t j = 0; j < c.n[1]; j++)
            for (int64_t i = 0; i < c.n[0]; i++)
                memcpy(c.expected + k * c.move.out_step[2] + out_rows[i] + j * width,
                       c.in.data + k * c.move.in_step[2] + in_rows[j] + i * width, (size_t)width);
    check_mover(set, transposer->name, width, transposer->by_width[size_log], &c);
}

TEST(transposers)
{
    for (int number = 0; set_at(number); number++) {
        const rsd_kernels *set = set_at(number);
        for (const rsd_transposer_list *list = set->transposers; list; list = list->narrower)
            for (int i = 0; i < list->count; i++)
                for (int round = 0; round < ROUNDS; round++)
                    if (list->items[i].by_width[round % RSD_WIDTHS])
                        check_transposer(set, &list->items[i], round % RSD_WIDTHS);
    }
}

/* The strands lie in any order, and the woven elements side by side. */
static void check_channels(const rsd_kernels *set, int strands, int width, bool parts)
{
    const int64_t length = row_length(1, width, false), size = length * width;
    int64_t offsets[RSD_MOST_STRANDS], groups[MOST_ROWS];
    const int64_t parted_span = place_rows(strands, size, false, offsets);
    join_rows((size + RSD_LANE - 1) / RSD_LANE, strands * RSD_LANE, groups);
    const rsd_weave weave = {
        .count = strands, .width = width, .strands = offsets, .groups = groups};
    move_case c = {.n = {size}, .move = {.weave = &weave}};
    add_outer_loops(&c, 1, parts ? strands * size : parted_span,
                    parts ? parted_span : strands * size);
    for (int64_t run = 0; run < c.n[1] * c.n[2]; run++) {
        for (int64_t i = 0; i < strands * length; i++) {
            const int64_t woven = i * width, parted = offsets[i % strands] + i / strands * width;
            memcpy(c.expected + outer_offset(&c, c.move.out_step, run) + (parts ? parted : woven),
                   c.in.data + outer_offset(&c, c.move.in_step, run) + (parts ? woven : parted),
                   (size_t)width);
        }
    }
    check_mover(set, parts ? "unweave" : "weave", strands, set->weave[strands][parts], &c);
}

TEST(weaves_of_few_channels)
{
    for (int number = 0; set_at(number); number++) {
        const rsd_kernels *set = set_at(number);
        for (int strands = 2; set->lanes == 1 && strands <= 4; strands++)
            for (int round = 0; round < 2 * ROUNDS; round++)
                check_channels(set, strands, 1 << round / 2 % RSD_WIDTHS, round % 2);
    }
}

/* Where channel `c` of pixel `p` lies on one side of a shuffle. */
typedef struct pixels {
    int channels;
    int64_t pixel_step;
    int64_t channel_step;
    int64_t lanes[RSD_SHUFFLE_INPUTS]; /* the offsets of the lanes of the first 16 pixels */
} pixels;

static pixels random_pixels(int channels, int64_t count)
{
    bool planar = ref_one_in(&generator, 2);
    pixels side = {channels, planar ? 1 : channels, planar ? count : 1};
    for (int i = 0; i < channels; i++)
        side.lanes[i] = i * (planar ? count : RSD_LANE);
    return side;
}

/* The index, within the side's lanes laid end to end, of a byte of the first 16 pixels. */
static int cell_byte(const pixels *side, int pixel, int channel)
{
    return side->pixel_step == 1 ? channel * RSD_LANE + pixel : pixel * side->channels + channel;
}

/* Each output channel is some input channel or a constant, and each side is planar or not. */
static void check_shuffle(const rsd_kernels *set, int inputs)
{
    int64_t count = ref_between(&generator, RSD_LANE, 10 * RSD_LANE);
    pixels in = random_pixels(inputs, count);
    pixels out = random_pixels((int)ref_between(&generator, 1, 6), count);
    uint8_t masks[6 * (RSD_SHUFFLE_INPUTS + 1)][RSD_LANE];
    for (int row = 0; row < REF_COUNT(masks); row++)
        memset(masks[row], row % (inputs + 1) == inputs ? 0 : RSD_SHUFFLE_ZERO, RSD_LANE);

    int taken[6];
    const uint8_t constant = 0xB7;
    for (int channel = 0; channel < out.channels; channel++) {
        taken[channel] = ref_below(&generator, inputs + 1);
        for (int pixel = 0; pixel < RSD_LANE; pixel++) {
            int to = cell_byte(&out, pixel, channel);
            int from = cell_byte(&in, pixel, taken[channel]);
            bool fills = taken[channel] == inputs;
            masks[to / RSD_LANE * (inputs + 1) + (fills ? inputs : from / RSD_LANE)]
                 [to % RSD_LANE] = fills ? constant : (uint8_t)(from % RSD_LANE);
        }
    }

    rsd_shuffle shuffle = {.inputs = inputs,
                           .outputs = out.channels,
                           .length = RSD_LANE,
                           .in_offsets = in.lanes,
                           .out_offsets = out.lanes,
                           .masks = (const uint8_t *)masks};
    move_case c = {{count},
                   {.in_step = {in.pixel_step}, .out_step = {out.pixel_step}, .shuffle = &shuffle}};
    add_outer_loops(&c, 1, count * inputs, count * out.channels);
    for (int64_t run = 0; run < c.n[1] * c.n[2]; run++) {
        const uint8_t *from = c.in.data + outer_offset(&c, c.move.in_step, run);
        uint8_t *to = c.expected + outer_offset(&c, c.move.out_step, run);
        for (int64_t pixel = 0; pixel < count; pixel++)
            for (int channel = 0; channel < out.channels; channel++)
                to[pixel * out.pixel_step + channel * out.channel_step] =
                    taken[channel] == inputs
                        ? constant
                        : from[pixel * in.pixel_step + taken[channel] * in.channel_step];
    }
    check_mover(set, "shuffle", inputs, set->shuffle[inputs], &c);
}

TEST(shuffles)
{
    for (int number = 0; set_at(number); number++) {
        const rsd_kernels *set = set_at(number);
        for (int inputs = 1; inputs <= RSD_SHUFFLE_INPUTS; inputs++)
            for (int round = 0; set->shuffle[inputs] && round < ROUNDS; round++)
                check_shuffle(set, inputs);
    }
}

/* Each cell is one run of output, whose bytes are any of its input's, constants, or kept. */
static void check_spread(const rsd_kernels *set, int inputs, rsd_spread_kind kind)
{
    enum {
        LONGEST = 3 * RSD_LINE,
        CELL = 4, /* steps of the first loop */
        IN_CELL = 5 * RSD_LANE
    };
    const int vector = set->lanes * RSD_LANE, each = inputs + (kind == RSD_SPREAD_MERGING ? 2 : 1);
    const int size = RSD_LINE * (int)ref_between(&generator, 1, LONGEST / RSD_LINE);
    uint8_t masks[LONGEST * (RSD_SPREAD_INPUTS + 2)];
    int64_t in_offsets[LONGEST / RSD_LANE * RSD_SPREAD_INPUTS] = {0};
    int64_t out_offsets[LONGEST / RSD_LANE];
    int taken[LONGEST] = {0};
    join_rows(size / vector, vector, out_offsets);
    for (int i = 0; i < size / vector * inputs; i++)
        in_offsets[i] = ref_between(&generator, 0, IN_CELL - RSD_LANE);
    for (int at = 0; at < size; at++) {
        taken[at] = ref_below(&generator, each * RSD_LANE);
        uint8_t *mask = masks + at / vector * each * vector + at % vector;
        for (int i = 0; i < each; i++) {
            const int picked = i < inputs ? taken[at] % RSD_LANE : at % RSD_LANE;
            mask[i * vector] = (uint8_t)(taken[at] / RSD_LANE == i ? picked : RSD_SHUFFLE_ZERO);
        }
        mask[inputs * vector] = taken[at] / RSD_LANE == inputs ? (uint8_t)taken[at] : 0;
    }

    rsd_spread spread = {inputs, size / vector, CELL, in_offsets, out_offsets, masks};
    int64_t cells = ref_between(&generator, 1, 5);
    move_case c = {{cells * CELL},
                   {{IN_CELL / CELL}, {size / CELL}, .spread = &spread},
                   .dense = kind == RSD_SPREAD_NONTEMPORAL};
    add_outer_loops(&c, 1, cells * IN_CELL, cells * size);
    for (int64_t run = 0; run < c.n[1] * c.n[2]; run++) {
        const uint8_t *from = c.in.data + outer_offset(&c, c.move.in_step, run);
        uint8_t *to = c.expected + outer_offset(&c, c.move.out_step, run);
        for (int64_t at = 0; at < cells * size; at++) {
            const int byte = taken[at % size], input = byte / RSD_LANE;
            const int64_t *lanes = in_offsets + at % size / vector * inputs;
            if (input == inputs)
                to[at] = (uint8_t)byte;
            else if (input < inputs)
                to[at] = from[at / size * IN_CELL + lanes[input] + byte % RSD_LANE];
        }
    }
    check_mover(set, "spread", inputs, set->spread[inputs][kind], &c);
}

TEST(spreads)
{
    for (int number = 0; set_at(number); number++) {
        const rsd_kernels *set = set_at(number);
        for (int inputs = 1; inputs <= RSD_SPREAD_INPUTS; inputs++)
            for (int round = 0; round < ROUNDS; round++)
                if (set->spread[inputs][round % RSD_SPREAD_KINDS])
                    check_spread(set, inputs, round % RSD_SPREAD_KINDS);
    }
}

/* Rows of every length and phase. The packed buffer ends with its last element's byte. */
static void check_nibbles(const rsd_kernels *set, int64_t length, int64_t first, int64_t pitch,
                          bool is_alone)
{
    const int64_t n[RSD_MOVE_LOOPS] = {length, 2, 2}, rows[] = {0, pitch};
    const rsd_move_args unpacking = {{0, pitch, 2 * pitch}, {0, length, 2 * length}, .rows = rows};
    const rsd_move_args packing = {{0, length, 2 * length}, .out_step = {0, pitch, 2 * pitch}};
    guarded packed = noise((first + 3 * pitch + length + 1) / 2), bytes = noise(4 * length);
    uint8_t *expected = memcpy(ref_allocate((int64_t)packed.size, 1), packed.data, packed.size);
    uint8_t *values = ref_allocate(4 * length, 1);
    for (int64_t i = 0; i < 4 * length; i++) {
        const int64_t at = first + i / length * pitch + i % length;
        const int shift = (int)(at % 2) * 4;
        values[i] = bytes.data[i] & 15;
        expected[at / 2] = (uint8_t)((expected[at / 2] & ~(15 << shift)) | values[i] << shift);
    }
    rsd_prefetcher prefetcher = {0};
    rsd_nibble_kernel *packer = is_alone ? set->pack_alone : set->pack;
    packer((char *)packed.data, (char *)bytes.data, first, n, &packing, &prefetcher);
    assert_memory_equal(packed.data, expected, packed.size);
    rsd_nibble_kernel *const readers[] = {set->unpack, set->gather_nibbles};
    for (int i = 0; i < REF_COUNT(readers); i++) {
        memset(bytes.data, 0xFF, bytes.size);
        readers[i]((char *)bytes.data, (char *)packed.data, first, n, &unpacking, &prefetcher);
        assert_memory_equal(bytes.data, values, bytes.size);
    }
    assert_true(guarded_is_intact(&packed) && guarded_is_intact(&bytes));
    free(expected);
    free(values);
    guarded_destroy(&packed);
    guarded_destroy(&bytes);
}

TEST(nibbles)
{
    for (int number = 0; set_at(number); number++)
        for (int64_t length = 1; length < 200; length++)
            for (int phase = 0; phase < 8; phase++)
                check_nibbles(set_at(number), length, phase % 2, length + phase / 2 % 2,
                              phase >= 4);
}

/* Most such rows are unpacked as whole pieces, which must not reach past either buffer. */
static void check_short_rows(const rsd_kernels *set, int64_t length, int64_t first, int64_t pitch)
{
    const int64_t count = ref_between(&generator, 1, 40), n[RSD_MOVE_LOOPS] = {length, count, 1};
    const rsd_move_args steps = {{0, pitch}, .out_step = {0, length}};
    guarded packed = noise((first + (count - 1) * pitch + length + 1) / 2),
            bytes = noise(count * length);
    set->unpack((char *)bytes.data, (char *)packed.data, first, n, &steps, &(rsd_prefetcher){0});
    for (int64_t i = 0; i < count * length; i++) {
        const int64_t at = first + i / length * pitch + i % length;
        assert_int_equal(bytes.data[i], packed.data[at / 2] >> at % 2 * 4 & 15);
    }
    assert_true(guarded_is_intact(&bytes));
    guarded_destroy(&packed);
    guarded_destroy(&bytes);
}

TEST(short_rows_of_nibbles)
{
    for (int number = 0; set_at(number); number++)
        for (int64_t length = 1; length <= 17; length++)
            for (int round = 0; round < 24; round++)
                check_short_rows(set_at(number), length, round % 2, length + round / 2 % 3);
}

RUN_TESTS(CASE(copies_and_broadcasts), CASE(fills_of_one_value), CASE(crossings), CASE(transposers),
          CASE(weaves_of_few_channels), CASE(shuffles), CASE(spreads), CASE(nibbles),
          CASE(short_rows_of_nibbles))
