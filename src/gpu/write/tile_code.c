/* Writes the code of each box: its loads, its way through shared memory, and its stores. */
#include "gpu/write/places.h"

static int vector_bytes(const rsg_box_writer *b, int side)
{
    return (int)rsd_max(b->t->walk[side].lanes * b->t->width[side] >> b->t->packed[side], 1);
}

/* The array that a thread's loads go to. */
static const char *loaded(const rsg_box_writer *b)
{
    return b->t->walk[RSD_SOURCE].ends_of > 0 ? "ends" : "in";
}

static void declare_vector(const rsg_box_writer *b, int side, const char *name)
{
    int bytes = vector_bytes(b, side), access = b->t->walk[side].access, width = b->t->width[side];
    rsg_line(b->code, "union { %s pieces[%d]; %s lanes[%d]; } %s;", rsg_type_of(access),
             bytes / access, rsg_type_of(width), bytes / width, name);
}

static void transfer_vector(const rsg_box_writer *b, int side, const rsg_indices *at)
{
    int access = b->t->walk[side].access;
    rsg_define(b->code, "const index_t", "address", rsg_address_of(b, at, side));
    for (int i = 0; i < vector_bytes(b, side) / access; i++) {
        const char *byte =
            b->t->packed[side] ? "address / 2" : rsg_add_number(b->cx, "address", i * access);
        bool half_byte = b->t->packed[side] && b->t->walk[side].lanes == 1;
        if (side == RSD_SOURCE)
            rsg_line(b->code, "%s[turn].pieces[%d] = SOURCE(%s, %s)%s;", loaded(b), i,
                     rsg_type_of(access), byte, half_byte ? " >> address % 2 * 4" : "");
        else
            rsg_line(b->code, "DESTINATION(%s, %s) = out.pieces[%d];", rsg_type_of(access), byte,
                     i);
    }
}

/* All of a thread's loads come first, so that they are under way together. */
static void write_loads(const rsg_box_writer *b)
{
    const rsg_walk *walk = &b->t->walk[RSD_SOURCE];
    declare_vector(b, RSD_SOURCE, rsd_format(b->cx, "%s[%d]", loaded(b), rsg_turns_of(walk)));
    rsg_indices at = rsg_open_turns(b, walk);
    transfer_vector(b, RSD_SOURCE, &at);
    rsg_line(b->code, "}");
}

static const char *loaded_lane(const rsg_box_writer *b)
{
    return b->t->packed[RSD_SOURCE] ? "(u8)(in[turn].lanes[lane / 2] >> lane % 2 * 4 & 15)"
                                    : rsd_format(b->cx, "%s[turn].lanes[lane]", loaded(b));
}

static const char *skewed(const rsg_box_writer *b, const char *position)
{
    return rsg_add_term(b->cx, position, rsd_format(b->cx, "%s / %d", position, b->t->period),
                        b->t->skew);
}

static const char *in_tile(const rsg_box_writer *b, int bytes, const char *slot)
{
    return rsd_format(b->cx, "TILE(%s, (%s) * %d)", rsg_type_of(bytes), slot,
                      b->t->width[RSD_SOURCE]);
}

static const char *element_in_tile(const rsg_box_writer *b, const rsg_indices *at)
{
    const rsg_tiling *t = b->t;
    const char *slot = "", *position = "";
    int reach = 0;
    /* The skew of a whole number of periods is a constant, which saves each element a division. */
    for (int i = 0; i < t->axis_count; i++) {
        const rsg_axis *axis = &t->axes[i];
        if (*at->of[i] && axis->slot % t->period == 0) {
            slot = rsg_add_term(b->cx, slot, at->of[i], rsg_slot(t, axis->slot));
        } else if (*at->of[i]) {
            position = rsg_add_term(b->cx, position, at->of[i], axis->slot);
            reach += (axis->tile - 1) * axis->slot;
        }
    }
    if (reach >= t->period) {
        rsg_define(b->code, "const u32", "position", position);
        position = skewed(b, "position");
    }
    return in_tile(b, t->width[RSD_SOURCE], rsg_sum(rsg_join(b->cx, slot, " + ", position)));
}

/* Declares `held`, the leading side's vector as shared memory has it, and returns its place. */
static const char *declare_held_vector(const rsg_box_writer *b)
{
    int width = b->t->width[RSD_SOURCE], lanes = b->t->walk[b->t->lead].lanes;
    rsg_line(b->code, "union { %s whole; %s lanes[%d]; } held;", rsg_type_of(lanes * width),
             rsg_type_of(width), lanes);
    return in_tile(b, lanes * width, skewed(b, "first"));
}

static void write_fill_of_tile(const rsg_box_writer *b)
{
    const rsg_walk *walk = &b->t->walk[RSD_SOURCE];
    rsg_indices at = rsg_open_turns(b, walk);
    if (!rsg_takes_tile_by_vectors(b->t, RSD_SOURCE)) {
        rsg_open_loop(b, "lane", walk->lanes);
        rsg_indices lane = rsg_write_lane_indices(b, walk, at);
        rsg_line(b->code, "%s = %s;", element_in_tile(b, &lane), loaded_lane(b));
        rsg_line(b->code, "}");
    } else if (b->t->packed[RSD_SOURCE]) {
        const char *vector = declare_held_vector(b);
        rsg_open_loop(b, "lane", walk->lanes);
        rsg_line(b->code, "held.lanes[lane] = %s;", loaded_lane(b));
        rsg_line(b->code, "}");
        rsg_line(b->code, "%s = held.whole;", vector);
    } else {
        rsg_line(b->code, "%s = in[turn].%s[0];",
                 in_tile(b, walk->lanes * b->t->width[RSD_SOURCE], skewed(b, "first")),
                 walk->lanes == 1 ? "lanes" : "pieces");
    }
    rsg_line(b->code, "}");
}

static const char *write_value(const rsg_box_writer *b, const rsg_indices *at)
{
    const rsg_tiling *t = b->t;
    const char *addresses[RSD_MAX_OPERANDS], *is_real = NULL;
    for (int s = 0; s < b->w->job->map.operand_count; s++)
        addresses[s] = rsg_address_of(b, at, s);
    for (int i = 0; i < t->axis_count; i++) {
        if (t->axes[i].padding > 0)
            is_real = rsd_format(b->cx, "%s < %d", at->of[i], t->axes[i].tile);
    }
    const char *x = !t->staged                                      ? loaded_lane(b)
                    : rsg_takes_tile_by_vectors(t, RSD_DESTINATION) ? "held.lanes[lane]"
                                                                    : element_in_tile(b, at);
    const char *value = rsg_result(b->w, t->box->fill, x, addresses);
    return is_real ? rsd_format(b->cx, "%s ? %s : %s", is_real, value,
                                rsg_result(b->w, t->box->tail.fill, NULL, addresses))
                   : value;
}

static void write_stores(const rsg_box_writer *b)
{
    const rsg_walk *walk = &b->t->walk[RSD_DESTINATION];
    rsg_indices at = rsg_open_turns(b, walk);
    if (b->t->staged && rsg_takes_tile_by_vectors(b->t, RSD_DESTINATION))
        rsg_line(b->code, "held.whole = %s;", declare_held_vector(b));
    declare_vector(b, RSD_DESTINATION, "out");
    rsg_open_loop(b, "lane", walk->lanes);
    rsg_indices lane = rsg_write_lane_indices(b, walk, at);
    const char *value = write_value(b, &lane);
    if (b->t->packed[RSD_DESTINATION]) {
        rsg_line(b->code, "const u8 nibble = (%s) & 15;", value);
        rsg_line(b->code,
                 "out.lanes[lane / 2] = lane %% 2 ? out.lanes[lane / 2] | nibble << 4 : nibble;");
    } else {
        rsg_line(b->code, "out.lanes[lane] = %s;", value);
    }
    rsg_line(b->code, "}");
    transfer_vector(b, RSD_DESTINATION, &at);
    rsg_line(b->code, "}");
}

/* Writes a part of one side's code, and again for the ends of the rows if its walk leaves those. */
static void write_with_ends(const rsg_box_writer *b, int side,
                            void (*write)(const rsg_box_writer *))
{
    write(b);
    if (!b->t->walk[side].shifts)
        return;
    rsg_tiling ends = *b->t;
    ends.walk[side] = rsg_walk_of_ends(b->t, &b->t->walk[side]);
    rsg_line(b->code, "/* The ends of the rows, which fill no aligned word. */");
    write(&(rsg_box_writer){b->w, b->cx, b->code, &ends});
}

static void describe_box(const rsg_box_writer *b, int number)
{
    const rsg_tiling *t = b->t;
    const char *counts = "", *tile = "";
    for (int i = 0; i < t->axis_count; i++) {
        const rsg_axis *axis = &t->axes[i];
        counts = rsg_join(b->cx, counts, " x ",
                          rsd_format(b->cx, "%lld", (long long)axis->count + axis->padding));
        tile = rsg_join(b->cx, tile, " x ", rsd_format(b->cx, "%d", axis->tile + axis->padding));
    }
    rsg_blank_line(b->code);
    rsg_line(b->code, "/* Box %d%s: %s, innermost first, in %lld tiles of %s. */", number,
             t->box->fill != 0 ? " (padding)" : "", *counts ? counts : "1", (long long)t->blocks,
             *tile ? tile : "1");
}

static void open_function(const rsg_box_writer *b, const char *name, const char *tile)
{
    rsg_line(b->code, "FUNCTION void %s(%s%s, index_t block, u32 thread)", name, b->w->declared,
             tile);
    rsg_line(b->code, "{");
    rsg_write_origin(b);
}

static void write_box(const rsg_box_writer *b, int number, const char *tile)
{
    describe_box(b, number);
    open_function(b, rsd_format(b->cx, "%s%d", b->t->staged ? "read" : "write", number), tile);
    if (b->t->box->fill == 0)
        write_with_ends(b, RSD_SOURCE, write_loads);
    if (b->t->staged) {
        write_with_ends(b, RSD_SOURCE, write_fill_of_tile);
        rsg_line(b->code, "}");
        rsg_blank_line(b->code);
        open_function(b, rsd_format(b->cx, "write%d", number), tile);
    }
    write_with_ends(b, RSD_DESTINATION, write_stores);
    rsg_line(b->code, "}");
}

/* The statements that send each block to its box's function. */
static const char *dispatch(const rsg_writer *w, const rsg_tiling *tilings, bool reading,
                            const char *tile)
{
    const char *text = "";
    long long first = 0;
    for (int i = 0; i < w->boxes.count; first += tilings[i++].blocks) {
        if (reading && !tilings[i].staged)
            continue;
        const char *block = rsg_add_number(w->cx, "block", -first);
        const char *call = rsd_format(w->cx, "%s%d(%s%s, %s, thread);", reading ? "read" : "write",
                                      i, w->passed, tile, block);
        if (w->boxes.count > 1)
            call = rsd_format(w->cx, "%sif (%s < %lld)\n        %s", *text ? "else " : "", block,
                              (long long)tilings[i].blocks, call);
        text = rsg_join(w->cx, text, "\n    ", call);
    }
    return text;
}

rsg_calls rsg_write_tiles(rsg_writer *w, const rsg_tiling *tilings)
{
    int64_t shared_bytes = 0;
    for (const rsg_tiling *t = tilings; t < tilings + w->boxes.count; t++) {
        w->program.blocks += t->blocks;
        if (t->staged)
            shared_bytes = rsd_max(shared_bytes, (rsg_slot(t, t->walk[RSD_SOURCE].size - 1) + 1) *
                                                     t->width[RSD_SOURCE]);
    }
    const char *declared = "", *passed = "";
    if (shared_bytes > 0) {
        const char *local = w->dialect->local;
        rsg_line(w->code, "#define TILE(type, byte) (*(%stype *)((%su8 *)tile + (byte)))", local,
                 local);
        declared = rsd_format(w->cx, ", %suint4 *tile", local);
        passed = ", tile";
    }
    for (int i = 0; i < w->boxes.count; i++) {
        rsg_box_writer b = {w, w->cx, w->code, &tilings[i]};
        write_box(&b, i, declared);
    }
    return (rsg_calls){shared_bytes, shared_bytes > 0 ? dispatch(w, tilings, true, passed) : NULL,
                       dispatch(w, tilings, false, passed)};
}
