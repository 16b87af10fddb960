#include "schedule/pipeline.h"

#include "schedule/conversion.h"
#include "schedule/moves/choose.h"
#include "schedule/moves/crowding.h"
#include "schedule/nibbles.h"
#include "schedule/pairs.h"
#include "schedule/takes.h"

/* A tile on its way. */
typedef struct tile_state {
    rsd_builder b;
    rsd_arrangement at; /* where its elements are, after the ops so far */
    rsd_arrangement destination;

    /* Its final order: the destination itself, or scratch if a last op is to pack or store it. */
    rsd_arrangement arranged;
    bool stops_in_scratch; /* even where a kernel could take it straight to the destination */
} tile_state;

/* Packed elements, and those that indices pick, have to be in scratch for any other op. */
static bool needs_loading(const rsd_box_traits *traits)
{
    return traits->in_packed || traits->gathered;
}

static void load(tile_state *tile, rsd_arrangement loaded)
{
    if (loaded.site.operand == RSD_SCRATCH)
        rsd_place_after(&tile->b, &loaded, &tile->at);
    if (tile->b.traits->gathered)
        rsd_add_gather(&tile->b, &loaded, &tile->at);
    else
        rsd_add_unpacking(&tile->b, &loaded);
    tile->at = loaded;
}

/* A gather can arrange the elements too, unless that takes a transposition or a tail. */
static bool gathers_in_order(const tile_state *tile, const int *by_source)
{
    const rsd_builder *b = &tile->b;
    return b->traits->gathered && b->traits->tail.length == 0 &&
           (b->count == 0 || by_source[0] == 0);
}

static rsd_arrangement once_loaded(const tile_state *tile, const int *by_source)
{
    const rsd_builder *b = &tile->b;
    if (b->traits->gathered)
        return rsd_dense_in_scratch(b, by_source, b->traits->in_width, NULL);
    return b->traits->in_packed ? rsd_unpacked_in_scratch(b) : tile->at;
}

/* Packing takes long runs from wherever they lie, and short ones if they are in order. */
static bool is_ready_to_pack(const tile_state *tile)
{
    const rsd_builder *b = &tile->b;
    if (!b->traits->out_packed || b->traits->tail.length > 0 || b->count == 0 ||
        tile->at.stride[0] != 1)
        return false;
    return b->loops->count >= b->traits->machine->tuning->fair_run ||
           memcmp(tile->at.stride, tile->arranged.stride, (size_t)b->count * sizeof(int64_t)) == 0;
}

/* Long runs that only get a byte for each element, as in a bundle, need no stop in scratch. */
static bool unpacks_in_place(const tile_state *tile)
{
    const rsd_builder *b = &tile->b;
    return !b->traits->gathered && b->traits->tail.length == 0 && b->count > 0 &&
           tile->arranged.site.operand == RSD_DESTINATION && b->loops->count >= RSD_LINE &&
           b->loops->stride[RSD_SOURCE] == 1 && b->loops->stride[RSD_DESTINATION] == 1;
}

/* Loads and converts. True if that leaves the elements in their final order. */
static bool convert(tile_state *tile)
{
    rsd_builder *b = &tile->b;
    int by_source[RSD_MAX_LOOPS], by_destination[RSD_MAX_LOOPS];
    rsd_order_loops(b->loops, b->count, RSD_SOURCE, by_source);
    const rsd_arrangement input = once_loaded(tile, by_source);
    if (b->traits->fused.count == 0 && unpacks_in_place(tile)) {
        rsd_move_request request = rsd_request_move(b, &tile->arranged, &tile->at);
        (void)rsd_add_nibble_op(b, RSD_OP_UNPACK, &request, tile->arranged.site, tile->at.site);
        tile->at = tile->arranged;
        return true;
    }
    if (b->traits->fused.count == 0) {
        const bool gathers = gathers_in_order(tile, by_source);
        if (gathers && !tile->stops_in_scratch && rsd_gathers_whole_lines(b))
            tile->arranged = tile->destination;
        load(tile, gathers ? tile->arranged : input);
        return gathers || is_ready_to_pack(tile);
    }

    rsd_conversion_plan plan;
    rsd_order_loops(b->loops, b->count, RSD_DESTINATION, by_destination);
    rsd_locate_parameters(b, &plan);
    if (!rsd_plan_shortcut(b, by_source, &tile->at, &tile->arranged, &plan))
        rsd_plan_conversion(b, by_source, by_destination, &input, &tile->arranged, &plan);
    rsd_add_decoding(b, &plan);
    if (needs_loading(b->traits) && !plan.shortcut)
        load(tile, input);
    if (!tile->stops_in_scratch && rsd_convert_past_cache(b, &tile->destination, &plan))
        tile->arranged = tile->destination;
    rsd_add_conversion(b, &plan, &tile->arranged, &tile->at);
    return !plan.arranges;
}

static bool repeats_values(const rsd_builder *b, const rsd_loop *loop)
{
    for (int s = RSD_SOURCE; s < b->traits->job->map.operand_count; s++) {
        if (loop->stride[s] != 0)
            return false;
    }
    return true;
}

/*
 * Where a tile repeats its values, this gathers and converts each of them once, into scratch, and
 * leaves the repeats to the move that follows. False if there are none, or if an audit has to count
 * them.
 */
static bool convert_distinct(tile_state *tile)
{
    rsd_builder *b = &tile->b;
    if (!rsd_works_on_values(b->traits) || !b->traits->uses_scratch ||
        rsd_is_audited(&b->traits->fused))
        return false;
    rsd_loop loops[RSD_MAX_LOOPS];
    int count = 0, order[RSD_MAX_LOOPS];
    for (int i = 0; i < b->count; i++) {
        if (!repeats_values(b, &b->loops[i]))
            loops[count++] = b->loops[i];
    }
    if (count == b->count)
        return false;

    rsd_box_traits traits = *b->traits;
    traits.tail = (rsd_tail){0};
    tile_state own = {*b, .stops_in_scratch = true};
    own.b.traits = &traits;
    own.b.loops = loops;
    own.b.count = count;
    own.b.elements = rsd_loops_size(loops, count);
    rsd_order_loops(loops, count, RSD_SOURCE, order);
    own.at = rsd_in_operand(&own.b, RSD_SOURCE, traits.in_width);
    own.arranged = rsd_dense_in_scratch(&own.b, order, traits.out_width, NULL);
    (void)convert(&own);

    b->pipeline = own.b.pipeline;
    b->parameters_end = own.b.parameters_end;
    tile->at = own.at;
    tile->at.stride = RSD_NEW(b->cx, int64_t, b->count);
    for (int i = 0, k = 0; i < b->count; i++)
        tile->at.stride[i] = repeats_values(b, &b->loops[i]) ? 0 : own.at.stride[k++];
    return true;
}

/* A move that adds the tail, which its input does not have yet. */
static rsd_move_request arranging(const tile_state *tile, const rsd_arrangement *out)
{
    const rsd_box_traits *traits = tile->b.traits;
    rsd_move_request request = rsd_request_move(&tile->b, out, &tile->at);
    request.tail = traits->tail;
    request.tail_value = traits->job->fills[traits->tail.fill].bytes;
    request.tail_width = traits->out_width;
    if (out->site.operand == RSD_DESTINATION)
        request.surroundings = traits->surroundings;
    return request;
}

static rsd_move_request arranging_past_cache(const tile_state *tile)
{
    rsd_move_request request = arranging(tile, &tile->destination);
    request.stores = tile->b.traits->stores;
    return request;
}

/*
 * Where a kernel can arrange and store past the cache at once, the tile needs no stop in scratch.
 * But few kernels can, and a slow one may lose to the two moves.
 */
static bool skips_scratch(const tile_state *tile)
{
    const rsd_machine *machine = tile->b.traits->machine;
    if (tile->b.traits->stores == RSD_STORE_CACHED || tile->stops_in_scratch)
        return false;
    const int64_t direct = rsd_move_cost(arranging_past_cache(tile)), size = tile->arranged.size;
    if (direct <= size / machine->tuning->direct_pace)
        return true;
    const int64_t storing = size / (rsd_max(machine->kernels->lanes, 1) * RSD_LANE);
    return direct <= rsd_move_cost(arranging(tile, &tile->arranged)) + storing;
}

static void arrange(tile_state *tile)
{
    rsd_builder *b = &tile->b;
    if (skips_scratch(tile)) {
        rsd_move_request request = arranging_past_cache(tile);
        if (rsd_add_move_op(b, &request, tile->destination.site, tile->at.site)) {
            tile->at = tile->destination;
            return;
        }
    }
    if (tile->arranged.site.operand == RSD_SCRATCH)
        rsd_place_after(b, &tile->arranged, &tile->at);
    rsd_move_request request = arranging(tile, &tile->arranged);
    (void)rsd_add_move_op(b, &request, tile->arranged.site, tile->at.site);
    tile->at = tile->arranged;
}

/* Both ends have the tail by now, so a run and its tail become one loop, in the spare place. */
static void include_tail(rsd_move_request *request, rsd_tail tail)
{
    if (tail.length == 0)
        return;
    for (int i = 0; i < request->count; i++) {
        if (rsd_abs(request->loops[i].stride[RSD_OUT]) < tail.run)
            request->loops[i].count = 1;
    }
    request->loops[request->count++].count = (tail.run + tail.length) / request->width;
}

static bool crosses_on(const rsd_box_traits *traits, int side)
{
    return traits->crossing.stride != 0 && traits->crossing.side == side;
}

/* Crosses the tile into scratch, where it lies as it does on that side. */
static void cross(tile_state *tile, int side)
{
    rsd_builder *b = &tile->b;
    int order[RSD_MAX_LOOPS];
    rsd_order_loops(b->loops, b->count, side, order);
    rsd_arrangement crossed = rsd_dense_in_scratch(b, order, 1, NULL);
    rsd_place_after(b, &crossed, &tile->at);
    rsd_add_crossing(b, &crossed, &tile->at);
    tile->at = crossed;
}

static void store(tile_state *tile)
{
    rsd_builder *b = &tile->b;
    if (crosses_on(b->traits, RSD_DESTINATION)) {
        if (b->traits->stores == RSD_STORE_CACHED) {
            rsd_add_crossing(b, &tile->destination, &tile->at);
            return;
        }
        cross(tile, RSD_DESTINATION);
    }
    rsd_move_request request = rsd_request_move(b, &tile->destination, &tile->at);
    include_tail(&request, b->traits->tail);
    if (b->traits->out_packed) {
        (void)rsd_add_nibble_op(b, RSD_OP_PACK, &request, tile->destination.site, tile->at.site);
        return;
    }
    request.stores = b->traits->stores == RSD_STORE_CACHED ? RSD_STORE_CACHED : RSD_STORE_RAGGED;
    request.any_copy_will_do = true;
    (void)rsd_add_move_op(b, &request, tile->destination.site, tile->at.site);
}

bool rsd_is_dear_to_make(const rsd_box_traits *traits, const rsd_loop *loops, int loop_count)
{
    const bool has_short_runs =
        loop_count > 1 && loops->count * traits->out_width < RSD_LANE &&
        loops[1].stride[RSD_DESTINATION] == loops->count * traits->out_width;
    const bool reorders = loop_count > 0 && rsd_abs(loops->stride[RSD_SOURCE]) > traits->in_width;
    return traits->uses_scratch && (rsd_works_on_values(traits) || traits->tail.length > 0 ||
                                    has_short_runs || reorders || traits->in_packed);
}

/*
 * A transposition's tails take a second visit to each line, and by then rows that crowd one set
 * have lost theirs.
 */
static bool has_crowded_tails(const rsd_box_traits *traits, const rsd_loop *loops, int loop_count)
{
    return traits->tail.length > 0 && traits->uses_scratch && traits->stores == RSD_STORE_CACHED &&
           !traits->surroundings.are_owned && loop_count > 0 &&
           loops->stride[RSD_SOURCE] != traits->in_width &&
           rsd_crowds_one_set(traits->machine, loops, loop_count, UINT64_MAX, RSD_DESTINATION);
}

rsd_pipeline rsd_plan_pipeline(rsd_context *cx, const rsd_box_traits *traits, const rsd_loop *loops,
                               int loop_count)
{
    tile_state tile;
    tile.b = (rsd_builder){cx,
                           traits,
                           loop_count,
                           loops,
                           .elements = rsd_loops_size(loops, loop_count),
                           .parameters_end = traits->staged_bytes};
    tile.at = rsd_in_operand(&tile.b, RSD_SOURCE, traits->in_width);
    tile.arranged = tile.destination = rsd_in_operand(&tile.b, RSD_DESTINATION, traits->out_width);
    tile.stops_in_scratch = (traits->repeats && rsd_is_dear_to_make(traits, loops, loop_count)) ||
                            has_crowded_tails(traits, loops, loop_count) ||
                            crosses_on(traits, RSD_DESTINATION);
    if (traits->stores != RSD_STORE_CACHED || traits->out_packed || tile.stops_in_scratch) {
        int by_destination[RSD_MAX_LOOPS];
        rsd_order_loops(loops, loop_count, RSD_DESTINATION, by_destination);
        tile.arranged =
            rsd_dense_in_scratch(&tile.b, by_destination, traits->out_width, &traits->tail);
    }

    if (crosses_on(traits, RSD_SOURCE))
        cross(&tile, RSD_SOURCE);
    const bool only_moves = traits->fused.count == 0 && !needs_loading(traits);
    if (only_moves || convert_distinct(&tile) || !convert(&tile)) {
        if (traits->repays_detour) {
            const rsd_move_request direct = arranging(&tile, &tile.arranged);
            rsd_take_detour_if_cheaper(&tile.b, &direct, tile.arranged.size, &tile.at);
        }
        arrange(&tile);
    }
    if (tile.at.site.operand != RSD_SCRATCH)
        return tile.b.pipeline;
    tile.b.pipeline.ends_from_scratch = true;
    if (traits->repeats)
        tile.b.pipeline.rounds = 0;
    store(&tile);
    return tile.b.pipeline;
}
