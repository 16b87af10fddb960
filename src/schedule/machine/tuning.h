/*
 * Every number that was chosen for speed, and could be another without changing any result. Sizes
 * that fix the layout of memory or the code of kernels stand with that memory or code instead.
 *
 * A row has a name, the value for a generic processor, a unit, a basis, a group of the benchmark,
 * and a reason. tuning.c has the values in which each family of processors differs.
 *
 *   FITTED  it was chosen by timing, on AMD's Zen 3, 4 or 5 or on Intel's Skylake or Ice Lake
 *   GUESS   it was reasoned or counted from the kernels' instructions, and never varied
 *
 * `./run bench tune NAME` measures a number: it times the row's group with half the value, the
 * value and twice the value. One that is 0 competes with another family's value. It cannot time a
 * row without a group; if another benchmark shows such a number, its reason says so.
 */
#ifndef RSD_SCHEDULE_MACHINE_TUNING_H
#define RSD_SCHEDULE_MACHINE_TUNING_H

#include "os/processor.h"

/* clang-format off */
#define RSD_TUNING(X) \
    /* Whole plans */ \
    X(nontemporal_percent, 75, "% of the last cache", FITTED, "suite", \
      "A plan that moves more stores past the cache, since its result would not stay there.") \
    X(prefetch_divisor, 0, "parts of the last cache", FITTED, "permutations", \
      "If not 0, a plan that fits in the last cache is prefetched only if it fills one such " \
      "part. Otherwise any plan that outgrows a core's own cache is.") \
    X(followed_runs, 0, "runs", FITTED, "permutations", \
      "Within the last cache, a tile with at most this many long runs is left to the hardware's " \
      "own prefetcher.") \
    X(large_box_divisor, 16, "parts of the result", GUESS, "presets", \
      "Two boxes that each write more than one such part may share lines, and keep in step.") \
    X(search_elements, 64 << 10, "elements", GUESS, "cache", \
      "A box this large repays slower planning: a try at larger tiles, and at another order " \
      "of them.") \
    X(detour_elements, 4 << 10, "elements", FITTED, "", \
      "A box this large repays the search for a detour, if its plan is kept. The race at 16 KB " \
      "shows the gain.") \
    X(tiny_elements, 1024, "elements", FITTED, "", \
      "A box below this that runs once is copied element by element, which takes less time than " \
      "choosing a kernel. The latency group shows the gain.") \
    X(tangled_boxes, 4, "boxes", GUESS, "", \
      "A job with fewer is not tangled. The sweep's tangles show this and the next six.") \
    X(tangled_run, 32, "bytes", GUESS, "", \
      "Boxes with shorter runs use their lines so poorly that a second pass costs less.") \
    X(crumb_bytes, 4, "bytes", GUESS, "", \
      "The same for many boxes that write shorter runs, even if they keep the source's order.") \
    X(tangled_elements, 2048, "elements", GUESS, "", \
      "Smaller boxes take so long to start that the same holds.") \
    X(tangled_divisor, 4, "parts of the result", GUESS, "", \
      "More than one such part has to lie in those boxes.") \
    X(tangled_excess, 8, "times the result", FITTED, "", \
      "The most elements that an array between two passes may have.") \
    X(traced_excess, 32, "times the result", GUESS, "", \
      "The same where the job would otherwise be traced.") \
    X(taken_excess, 3, "times the result", FITTED, "", \
      "The same beside a take, which is less slow without a pass. The sweep's takes show it.") \
    X(transposed_take_bytes, 16 << 20, "bytes", FITTED, "", \
      "Up to this size, two transpositions cost less than taking single bytes. The sweep's takes " \
      "show the gain.") \
    /* Tiles */ \
    X(tile_bytes, 16 << 10, "bytes", FITTED, "cache", \
      "A tile that passes through scratch. Its two sides together fill the first-level cache.") \
    X(direct_tile_bytes, 32 << 10, "bytes", FITTED, "cache", \
      "A tile that needs no scratch, where only the cost of starting one counts.") \
    X(resident_tile_bytes, 128 << 10, "bytes", FITTED, "", \
      "The same in a plan that is not prefetched, so that no macrotile has to hold it. The race " \
      "shows the gain.") \
    X(ordered_run, 256, "bytes", FITTED, "", \
      "In such a plan, copies of runs this long go in the destination's order. The race shows it.") \
    X(copied_rows, 8, "rows", FITTED, "", \
      "A copy of shorter runs has at most this many source rows on one set of the first-level " \
      "cache. The race shows it, with `128x128x32 1,0,2 2`.") \
    X(crowding_stride, 512, "bytes", GUESS, "cache", \
      "Rows a multiple of this apart crowd a few sets, so their tile leaves room for a detour.") \
    X(converting_tile_bytes, 24 << 10, "bytes", FITTED, "numbers", \
      "A tile whose values are converted, which costs most to start.") \
    X(least_hoped_bytes, 2 << 10, "bytes", GUESS, "", \
      "If its ops do not fit in scratch, it is halved down to this. The sweep's quantizing shows " \
      "the gain.") \
    X(nontemporal_tile_bytes, 8 << 10, "bytes", FITTED, "suite", \
      "A tile of a plan beyond the caches, where an even pace of reads and writes counts most.") \
    X(short_span, 128, "bytes", FITTED, "suite", \
      "A pair of lines. To reach this on both sides any tile may have tile_bytes, and it is all " \
      "that non-temporal stores need of a row.") \
    X(sparse_tile_bytes, 64 << 10, "bytes of lines", GUESS, "presets", \
      "The most that a tile may touch where it uses only a part of each line.") \
    X(gathered_run, 8 << 10, "bytes", FITTED, "", \
      "If an index of a take leads to less, a tile gathers many; otherwise a macrotile has one. " \
      "The peers' group of operators shows this and the next four.") \
    X(gathered_turns, 16, "turns", FITTED, "", \
      "Where each index leads to one element, a tile uses it at least this often, to repay " \
      "reading it.") \
    X(gathered_bytes, 32 << 10, "bytes", GUESS, "", \
      "But the rows that those turns pick from stay within this, so within the first level. Nor " \
      "is a taken axis this short prefetched.") \
    X(gather_lookahead, 4 << 10, "bytes", FITTED, "", \
      "How far ahead a gather asks for its rows. From 2 to 16 KiB are as good.") \
    X(library_run, 2 << 10, "bytes", FITTED, "", \
      "Runs this long go to memcpy, which is 10 to 25% faster than a loop of vectors once the " \
      "tensor outgrows the first-level cache. The race and the sweep's concats show it.") \
    X(unpacked_gap, 32, "elements", GUESS, "", \
      "A gap in a packed source that is cheaper to unpack than to skip.") \
    X(tabulated_elements, 512, "elements", FITTED, "", \
      "So many elements with the same parameters repay a table of their 256 results. The sweep " \
      "shows it.") \
    X(wasteful_percent, 150, "% of a run", FITTED, "", \
      "If its batches cover more, a run is made longer by expanding its parameters. The sweep's " \
      "quantizing shows it.") \
    X(looked_up_run, 128, "elements", FITTED, "", \
      "A tile has this many for each row of a table that it uses. The sweep's lookups show it.") \
    /* Macrotiles */ \
    X(macrotile_divisor, 4, "parts of a core's own cache", GUESS, "suite", \
      "One macrotile is worked on while the next arrives, and the cache is not perfect.") \
    X(least_macrotile_bytes, 64 << 10, "bytes", GUESS, "suite", \
      "A smaller one would start prefetching anew too often.") \
    X(most_macrotile_bytes, 256 << 10, "bytes", GUESS, "suite", \
      "A larger one would prefetch further ahead than is of use.") \
    X(first_read_percent, 25, "% of a page", FITTED, "suite", \
      "A macrotile's source runs grow to this before its destination's grow at all.") \
    X(nontemporal_read_percent, 400, "% of a page", FITTED, "suite", \
      "The same with non-temporal stores, which gain nothing from long runs of their own.") \
    X(enough_read_percent, 0, "% of a page", FITTED, "suite", \
      "If not 0, a macrotile with non-temporal stores stops growing at source runs this long.") \
    X(copied_read_percent, 400, "% of a page", FITTED, "", \
      "The same for a plain copy from a single run, which is then prefetched as four pages side " \
      "by side. The concat group shows the gain.") \
    X(private_cache_ways, 16, "ways", GUESS, "large", \
      "Of the second-level cache. Source rows may take half the ways of one set.") \
    /* Non-temporal stores */ \
    X(long_run, 2048, "bytes", FITTED, "suite", \
      "From this length on, the partial lines at a run's two ends do not matter.") \
    X(least_ragged_run, 256, "bytes", FITTED, "permutations", \
      "The shortest run with partial lines at its ends that repays them.") \
    X(fair_run, 512, "bytes", FITTED, "permutations", \
      "A run is not made longer than this at the price of narrower or crowded source rows.") \
    X(memory_channel_run, 0, "bytes", FITTED, "suite", \
      "If not 0, rows a multiple of twice this apart all queue for one memory channel, unless " \
      "this much of each is stored in one go.") \
    X(only_when_scattered, 0, "yes or no", FITTED, "suite", \
      "Stores in address order are as fast through the cache, so only scattered ones bypass it.") \
    X(longest_period, 16 << 10, "bytes", GUESS, "", \
      "Boxes that interleave within a period up to this long run as a bundle.") \
    X(bundled_tile_bytes, 16 << 10, "bytes", FITTED, "", \
      "The periods that a bundle fills at once; less than the scratch. Fewer cost more to start, " \
      "as the pads among the peers' operators show.") \
    X(least_bundled_bytes, 64 << 10, "bytes", GUESS, "", \
      "A plan that moves less stays in the first-level cache without bundles.") \
    /* Prefetching */ \
    X(prefetch_to_first_level, 0, "yes or no", FITTED, "suite", \
      "Lines go to the first-level cache and not the second, and a single run in address order.") \
    X(followed_run_percent, 25, "% of a page", FITTED, "permutations", \
      "A run has to go on this far for the hardware's prefetcher to follow it.") \
    X(negligible_edge_divisor, 64, "parts of a loop", GUESS, "permutations", \
      "A last macrotile that lacks less than one such part is prefetched as a whole one.") \
    X(most_prefetch_patterns, 16 << 10, "patterns", GUESS, "presets", \
      "It bounds the size of a plan with thousands of boxes.") \
    /* Costs, by which moves compete */ \
    X(copy_cost, 2, "cycles", GUESS, "permutations", \
      "A run that is one load and one store.") \
    X(copy_loop_cost, 3, "cycles", GUESS, "permutations", \
      "Any other run, beside a cycle for each of its vectors.") \
    X(pattern_cost, 3, "cycles", GUESS, "numbers", \
      "Repeating an element, for each run of a broadcast.") \
    X(short_loop, 8, "turns", GUESS, "permutations", \
      "Around tiny runs, a shorter inner loop is mostly overhead, and a longer one takes its " \
      "place.") \
    X(load_cost, 2, "half cycles", GUESS, "cache", \
      "A load in a transposition, where a shuffle counts as one.") \
    X(store_cost, 3, "half cycles", GUESS, "cache", \
      "A store there.") \
    X(vector_cost, 2, "half cycles", GUESS, "cache", \
      "The addressing of each vector there.") \
    X(walk_cost, 30, "half cycles", GUESS, "cache", \
      "Starting the inner loop of a transposition that walks even rows.") \
    X(scalar_element_percent, 150, "% of a cycle", GUESS, "cache", \
      "An element that is transposed without vectors.") \
    X(scalar_row_cost, 4, "cycles", GUESS, "cache", \
      "Each row of those.") \
    X(spare_ways, 6, "ways", GUESS, "permutations", \
      "Of a set in the first-level cache. With more rows on one set, a line is lost between " \
      "visits.") \
    X(reload_percent, 75, "% of a load", GUESS, "permutations", \
      "Each further visit to such a line of the input.") \
    X(restore_percent, 150, "% of a store", GUESS, "permutations", \
      "Each further visit to such a line of the output.") \
    X(conflicting_rows, 16, "rows", FITTED, "permutations", \
      "With this many on one set, even a single visit to each is slow.") \
    X(reread_rows, 1 << 20, "rows", FITTED, "", \
      "The most input rows that count toward such a conflict, where a transposition reads their " \
      "lines twice. The race shows it, with `1024x64 1,0 4`.") \
    X(straddling_percent, 180, "%", FITTED, "", \
      "Of its cost, for a transposition whose vectors are a line long and start anywhere in " \
      "one. The race shows this and the next three.") \
    X(swath_rows, 256, "rows", FITTED, "", \
      "The most input rows that a transposition goes down before it moves along them.") \
    X(dense_stride, 256, "bytes", FITTED, "", \
      "Input rows that lie closer are one run to the hardware's prefetcher.") \
    X(dense_swath_rows, 64, "rows", FITTED, "", \
      "A swath of those, which is shorter so that the reads stay near address order.") \
    X(conflict_factor, 4, "times", FITTED, "permutations", \
      "How much slower a move is that comes back to the lines of such rows.") \
    X(mask_percent, 150, "% of a cycle", GUESS, "suite", \
      "Each input of a shuffle's output, where the masks do not stay in registers.") \
    X(shuffle_output_cost, 2, "cycles", GUESS, "suite", \
      "Each output of a shuffle, beside that work.") \
    X(shuffle_cell_cost, 3, "cycles", GUESS, "suite", \
      "Each of its cells.") \
    X(shuffle_bytes_a_cycle, 2, "bytes for each lane", GUESS, "presets", \
      "No shuffle is faster, so none is worked out where another move is as fast.") \
    X(spread_vector_cost, 3, "cycles", GUESS, "suite", \
      "Each vector that a spread writes, beside its inputs.") \
    X(spread_start_cost, 16, "cycles", GUESS, "suite", \
      "Loading the masks for one vector of its cell.") \
    X(weave_strand_cost, 3, "cycles", GUESS, "suite", \
      "Each vector of a strand, beside its loads and selections.") \
    X(permuted_vector_cost, 5, "half cycles", FITTED, "cache", \
      "The same in a weave by permutes, beside those.") \
    X(permute_cost, 4, "half cycles", GUESS, "cache", \
      "A permute of words from two vectors, which Intel's cores do in three steps.") \
    X(weave_start_cost, 8, "cycles", GUESS, "suite", \
      "Each call of a weave.") \
    X(expansion_cost, 2, "bytes moved", GUESS, "numbers", \
      "For each element, of laying out a parameter in scratch. The next tile can often reuse " \
      "it.") \
    X(memory_pace, 5, "bytes a cycle", GUESS, "permutations", \
      "A move that is as fast as memory needs no detour.") \
    X(direct_pace, 4, "bytes a cycle", FITTED, "presets", \
      "A move this fast that stores past the cache needs no stop in scratch. It keeps memory " \
      "busy throughout, which two faster ones in turn do not.") \
    X(detour_tenths, 9, "tenths", GUESS, "permutations", \
      "Costs are rough, so a detour has to cost at most this much of the direct move.") \
    X(shrinking_tenths, 5, "tenths", GUESS, "", \
      "The same where only a smaller tile leaves room for it. The sweep's chains show the gain.") \
    /* Pictures; the peers' group of that name shows these */ \
    X(band_bytes, 32 << 10, "bytes", FITTED, "", \
      "The rows that a resampler makes at once. Fewer cost more to start.") \
    X(band_work, 512 << 10, "bytes", GUESS, "", \
      "The most that a band reads, so that a few rows from a large picture still make even parts.") \
    X(banded_parts_a_thread, 2, "parts", GUESS, "", \
      "Each part resamples anew the rows that it shares with the one before.") \
    /* Codecs and computed scales; `./run bench peers quantizing` shows these */ \
    X(strip_elements, 16 << 10, "elements", GUESS, "", \
      "What a recoder takes at once. It stays in the second-level cache, and repays its start.") \
    X(decoded_bytes, 16 << 10, "bytes", GUESS, "", \
      "What a decoder makes at once, which has to stay in the first level.") \
    X(most_strip_bytes, 8 << 20, "bytes", GUESS, "", \
      "A strip grows up to this to hold whole groups or fill lines, and stays in the last cache.") \
    X(search_cost, 32, "bytes", GUESS, "", \
      "What searching for a value's scale counts as, when the work is shared among threads.") \
    X(most_in_step, 16, "boxes", GUESS, "", \
      "Up to this many boxes take turns strip by strip, so that they share what a recoder made.") \
    /* Threads */ \
    X(thread_bytes, 512 << 10, "bytes", FITTED, "suite --threads 2", \
      "The least work that repays waking a thread.") \
    X(parts_a_thread, 8, "parts", GUESS, "suite --threads 2", \
      "With several, a thread that is held up does not hold up the rest.") \
    X(yields_before_sleep, 200, "yields", GUESS, "suite --threads 2", \
      "Waking a thread takes longer than a plan of a megabyte, so a wait starts awake.") \
    X(turn_bytes, 256 << 10, "bytes", GUESS, "presets", \
      "Boxes take turns this often, so that those which share lines meet in the cache.") \
    X(turn_bytes_a_box, 4096, "bytes", GUESS, "presets", \
      "Each turn visits every box, which must not cost more than the work in it.") \
    X(cancel_bytes, 16 << 20, "bytes", GUESS, "", \
      "The work between two chances to cancel. The slowest kernels take a fifth of a second.") \
    X(traced_cancel_bytes, 256 << 10, "bytes", GUESS, "", \
      "The same where each element is traced.") \
    /* Streams */ \
    X(call_bytes, 8 << 10, "bytes", GUESS, "", \
      "What one call to read or write a file is worth.") \
    X(box_bytes, 16 << 10, "bytes", GUESS, "", \
      "What planning one box of a window is worth.") \
    X(read_gap, 512, "addresses", GUESS, "", \
      "A gap between two runs that is cheaper to read than to skip.") \
    X(inner_axis_percent, 95, "%", GUESS, "", \
      "An inner axis is halved only if that costs less than this much of an outer one, which " \
      "keeps files in order.") \
    X(small_window_bytes, 8 << 20, "bytes", FITTED, "", \
      "A window that takes more with its source is halved even if it fits, as long as that is " \
      "nearly free. Small ones stay in the last cache and keep a disk evenly busy. The split in " \
      "the checkpoint benchmark shows the gain.") \
    X(free_halving_percent, 103, "%", GUESS, "", \
      "A halving is nearly free if the half costs at most this much of the whole, for each " \
      "element.") \
    X(window_multiple, 64, "indices", GUESS, "", \
      "Long axes are halved at such a multiple, so that windows hold whole tiles.") \
    X(scratch_gain, 2, "times", GUESS, "", \
      "Estimates are rough and disks fill up, so a scratch file has to be this much cheaper.")
/* clang-format on */

typedef struct rsd_tuning {
#define RSD_FIELD(name, value, unit, basis, group, reason) int32_t name;
    RSD_TUNING(RSD_FIELD)
#undef RSD_FIELD
} rsd_tuning;

const rsd_tuning *rsd_tuning_for(rsd_family family);

#endif
