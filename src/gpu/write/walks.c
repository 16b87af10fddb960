/* Chooses the order in which a block's threads read and write a tile. */
#include "gpu/write/tiling.h"

enum {
    SECTOR = 32,
    SHORTEST_SHIFTED_ROW = 64, /* bytes; the two ends of a row cost as much as 8 words */
    NARROWEST_DIRECT = 8 /* bytes; below it, a pass through shared memory may buy wider accesses */
};

/* What halving an access costs, as a share of extra passes through shared memory. */
static const double cost_of_halving = 1.0 / 16;

/* The elements that are neighbours on one side, from the start of an order of the axes. */
typedef struct run {
    int64_t length, edge_length; /* the second is the last tile's, or 0 if that is whole */
    int64_t grain;               /* divides the address of each run, but for the steps along it */
} run;

static run run_of(const rsg_tiling *t, int side, const int *order)
{
    run found = {1, 0, t->box->start[side]};
    bool runs_on = true;
    for (int i = 0; i < t->axis_count; i++) {
        const rsg_axis *axis = &t->axes[order[i]];
        runs_on &= axis->stride[side] == found.length * t->width[side];
        if (!runs_on) {
            found.grain = rsd_gcd(found.grain, rsd_abs(axis->stride[side]));
            continue;
        }
        found.edge_length = found.length * (axis->count % axis->tile);
        found.length *= rsg_extent_in_tile(axis, side);
        runs_on = axis->tile == axis->count;
    }
    return found;
}

static bool splits_sectors(const rsg_tiling *t, int side, run r)
{
    return !t->packed[side] && rsd_gcd(r.grain, r.length * t->width[side]) % SECTOR != 0;
}

bool rsg_is_ragged(const rsg_tiling *t, int side)
{
    return splits_sectors(t, side, run_of(t, side, t->order[side]));
}

/* It has the most lanes, up to `most_lanes`, that are neighbours and aligned in every tile. */
static rsg_walk walk_of(const rsg_tiling *t, int side, const int *order, int most_lanes)
{
    rsg_walk walk = {.size = 1, .side = side};
    for (int i = 0; i < t->axis_count; i++) {
        int extent = rsg_extent_in_tile(&t->axes[order[i]], side);
        if (extent > 1)
            walk.digits[walk.digit_count++] = (rsg_digit){order[i], extent, 1};
        walk.size *= extent;
    }
    run r = run_of(t, side, order);
    int64_t width = t->width[side];
    int64_t aligned = rsg_low_bit(rsd_gcd(t->alignment[side] << t->packed[side], r.grain));
    int64_t whole = rsg_low_bit(rsd_gcd(r.length, r.edge_length));
    walk.lanes = (int)rsd_max(rsd_min(rsd_min(aligned / width, whole), most_lanes), 1);
    walk.access = (int)rsd_max(rsd_min(walk.lanes * width, aligned) >> t->packed[side], 1);
    walk.run = walk.places = walk.size;
    return walk;
}

/* Makes a walk that is narrower than a word shift, if its rows are long enough to gain by that. */
static void shift_to_words(const rsg_tiling *t, rsg_walk *walk)
{
    const int side = walk->side, width = t->width[side];
    if (walk->lanes * width >= RSG_WORD || walk->access < width || t->alignment[side] < RSG_WORD ||
        t->packed[side] || t->box->tail.length > 0)
        return;
    int length = 1, digits = 0;
    for (bool runs_on = true; length * width < SHORTEST_SHIFTED_ROW; digits++) {
        if (!runs_on || digits == walk->digit_count)
            return;
        const rsg_axis *axis = &t->axes[walk->digits[digits].axis];
        if (axis->stride[side] != (int64_t)length * width)
            return;
        length *= axis->tile;
        runs_on = axis->tile == axis->count;
    }
    walk->shifts = true;
    walk->row_digits = digits;
    walk->lanes = RSG_WORD / width;
    walk->access = RSG_WORD;
    walk->run = length;
    walk->places = (int)rsd_round_up(length, walk->lanes);
}

rsg_walk rsg_walk_of_ends(const rsg_tiling *t, const rsg_walk *walk)
{
    rsg_walk ends = *walk;
    ends.shifts = false;
    ends.ends_of = walk->lanes;
    ends.places = 2 * walk->lanes;
    ends.lanes = 1;
    ends.access = t->width[walk->side];
    return ends;
}

static rsg_walk own_walk(const rsg_tiling *t, int side, int most_lanes)
{
    rsg_walk walk = walk_of(t, side, t->order[side], most_lanes);
    shift_to_words(t, &walk);
    return walk;
}

static int wider(const rsg_tiling *t)
{
    return (int)rsd_max(t->width[RSD_DESTINATION], t->width[RSD_SOURCE]);
}

static bool writes_whole_bytes(const rsg_tiling *t)
{
    return !t->packed[RSD_DESTINATION] || t->walk[RSD_DESTINATION].lanes > 1;
}

/* Whether any warp that follows the destination's order also reads whole sectors, or nearly. */
static bool reads_well_in_writing_order(const rsg_tiling *t)
{
    int64_t length = t->width[RSD_SOURCE];
    bool same_order = true;
    for (int i = 0; i < t->axis_count; i++)
        same_order &= t->order[RSD_SOURCE][i] == i;
    for (int i = 0; i < t->axis_count && rsd_abs(t->axes[i].stride[RSD_SOURCE]) == length; i++)
        length *= t->axes[i].tile;
    int64_t sector = SECTOR << t->packed[RSD_SOURCE];
    return same_order || length % sector == 0 || length >= RSG_LINE / SECTOR * sector;
}

/* The source's run in the corner of a tile that has the axes before `last`, and `part` of that. */
static int64_t bytes_read_in_a_row(const rsg_tiling *t, int last, int part)
{
    int64_t bytes = t->width[RSD_SOURCE];
    for (int i = 0; i < t->axis_count; i++) {
        int at = t->order[RSD_SOURCE][i];
        if (at > last || t->axes[at].stride[RSD_SOURCE] != bytes)
            break;
        bytes *= at == last ? part : t->axes[at].tile;
    }
    return bytes;
}

/* Gives each warp whole sectors of both sides, if that keeps 3/4 of its threads at work. */
static bool give_warps_whole_sectors(const rsg_tiling *t, rsg_walk *walk)
{
    int span = RSG_WARP * walk->lanes;
    if (t->packed[RSD_DESTINATION] || t->packed[RSD_SOURCE])
        return false;
    for (int last = 0, below = 1; last < t->axis_count; below *= t->axes[last++].tile) {
        for (int part = 2; part <= t->axes[last].tile && below * part <= span; part *= 2) {
            int size = below * part;
            if (bytes_read_in_a_row(t, last, part) % SECTOR != 0 || size % walk->lanes != 0 ||
                size * t->width[RSD_DESTINATION] % SECTOR != 0)
                continue;
            walk->run = span / size * size;
            walk->places = span;
            return 4 * walk->run >= 3 * span;
        }
    }
    return false;
}

/* Whether one side alone could take more lanes than the two have in common. */
static bool holds_back_a_side(const rsg_tiling *t, int lanes)
{
    for (int side = 0; side < 2; side++) {
        if (own_walk(t, side, RSG_VECTOR / t->width[side]).lanes > 2 * lanes)
            return true;
    }
    return false;
}

bool rsg_walk_directly(rsg_tiling *t)
{
    const int *order = t->order[RSD_DESTINATION];
    const bool reads = t->box->fill == 0;
    rsg_walk *writing = &t->walk[RSD_DESTINATION], *reading = &t->walk[RSD_SOURCE];
    *writing = walk_of(t, RSD_DESTINATION, order, RSG_VECTOR / wider(t));
    if (reads) {
        *reading = walk_of(t, RSD_SOURCE, order, writing->lanes);
        *writing = walk_of(t, RSD_DESTINATION, order, reading->lanes);
    }
    bool is_narrow = writing->lanes * wider(t) < NARROWEST_DIRECT;
    if (reads && (t->box->tail.length > 0 || (is_narrow && holds_back_a_side(t, writing->lanes))))
        return false;
    if (reads && !reads_well_in_writing_order(t) &&
        (is_narrow || !give_warps_whole_sectors(t, writing)))
        return false;
    int access = reading->access;
    *reading = *writing;
    reading->access = access;
    return writes_whole_bytes(t);
}

/*
 * Turns the other side's walk aside after one line, along the lead's inner axis. A warp then takes
 * several neighbours from each row in shared memory, where it took one from each of more rows.
 */
static bool turn_after_line(rsg_tiling *t)
{
    rsg_walk *walk = &t->walk[!t->lead];
    if (t->walk[t->lead].digit_count == 0 || walk->shifts || walk->places != walk->run)
        return false;
    int inner = t->walk[t->lead].digits[0].axis, below = 1, at = 0, part = 1;
    for (;; part *= 2) {
        if (at == walk->digit_count || walk->digits[at].axis == inner)
            return false;
        if (walk->digits[at].extent % part != 0) {
            below *= walk->digits[at++].extent;
            part = 1;
        }
        int bytes = below * part * t->width[walk->side];
        if (at < walk->digit_count && bytes >= RSG_LINE && bytes % SECTOR == 0)
            break;
    }
    rsg_walk old = *walk;
    rsg_digit split = old.digits[at];
    if (split.axis == inner)
        return false;
    walk->digit_count = at;
    if (part > 1)
        walk->digits[walk->digit_count++] = (rsg_digit){split.axis, part, 1};
    for (int i = at + 1; i < old.digit_count; i++) {
        if (old.digits[i].axis == inner)
            walk->digits[walk->digit_count++] = old.digits[i];
    }
    if (part < split.extent)
        walk->digits[walk->digit_count++] = (rsg_digit){split.axis, split.extent / part, part};
    for (int i = at + 1; i < old.digit_count; i++) {
        if (old.digits[i].axis != inner)
            walk->digits[walk->digit_count++] = old.digits[i];
    }
    return true;
}

static void lay_out_shared_memory(rsg_tiling *t, int lead)
{
    t->lead = lead;
    for (int i = 0, slot = 1; i < t->axis_count; i++) {
        rsg_axis *axis = &t->axes[t->order[lead][i]];
        axis->slot = slot;
        slot *= axis->tile + axis->gap;
    }
}

/* Shared memory has room for a gap, and none for a tail. */
static bool must_lead_with_source(const rsg_tiling *t)
{
    return t->box->tail.length > 0 || t->axes[t->order[RSD_SOURCE][0]].gap > 0;
}

/* Either side may lead, the one with more lanes first. Narrower vectors allow a finer skew. */
bool rsg_walk_in_stages(rsg_tiling *t)
{
    rsg_walk widest[2];
    for (int side = 0; side < 2; side++)
        t->walk[side] = widest[side] = own_walk(t, side, RSG_VECTOR / t->width[side]);
    if (!writes_whole_bytes(t))
        return false;
    const int width = t->width[RSD_SOURCE];
    const bool writes_wider = widest[RSD_DESTINATION].lanes > widest[RSD_SOURCE].lanes;
    const int first = writes_wider ? RSD_DESTINATION : RSD_SOURCE;
    t->staged = true;
    rsg_tiling best = *t;
    double least = RSG_WARP + 1;
    for (int halvings = 0; halvings * cost_of_halving < least && RSG_VECTOR >> halvings;
         halvings++) {
        for (int way = 0; way < 4; way++) {
            int lead = way / 2 == 0 ? first : !first, lanes = widest[lead].lanes >> halvings;
            bool is_too_narrow = lanes == 0 || (halvings > 0 && lanes * width < RSG_BANK);
            if (is_too_narrow || lanes * width > RSG_VECTOR ||
                (lead == RSD_DESTINATION && must_lead_with_source(t)))
                continue;
            t->walk[lead] = own_walk(t, lead, lanes);
            t->walk[!lead] = widest[!lead];
            lay_out_shared_memory(t, lead);
            if (!writes_whole_bytes(t) || (way % 2 == 1 && !turn_after_line(t)))
                continue;
            double enough = least - halvings * cost_of_halving;
            double conflicts = rsg_choose_skew(t, enough);
            if (conflicts < enough) {
                least = conflicts + halvings * cost_of_halving;
                best = *t;
            }
        }
    }
    *t = best;
    return true;
}
