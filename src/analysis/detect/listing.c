/*
 * A candidate often has many names and fits in several types: small counts in NC1HWC0 are also
 * tensorrt:CHW32, and are i8 as well as u8. The two doubts are independent, so the list has each
 * name once and each type once, and not every name in every type.
 */
#include "analysis/detect/listing.h"

#include "analysis/detect/describe.h"
#include "base/heap.h"

#include <string.h>

/* A finalist under one of its names. */
typedef struct entry {
    const rsa_finalist *finalist;
    const rsa_name *name;
    int cost;
} entry;

void rsa_drop_matches(rsa_match *list, int *count)
{
    for (; *count > 0; --*count)
        rsd_free(list[*count - 1].scales);
}

/* Puts a match at its place in a list. A full list loses its last. */
static void insert(rsa_match *list, int *count, int most, int at, const rsa_match *match)
{
    if (*count == most)
        rsd_free(list[--*count].scales);
    memmove(&list[at + 1], &list[at], (size_t)(*count - at) * sizeof *list);
    list[at] = *match;
    ++*count;
}

static bool same_places(const rsa_match *a, const rsa_match *b)
{
    return strcmp(a->layout, b->layout) == 0 && a->facts.header_bytes == b->facts.header_bytes &&
           a->facts.reversed.index == b->facts.reversed.index &&
           a->facts.flipped.index == b->facts.flipped.index &&
           a->facts.alpha.index == b->facts.alpha.index;
}

static bool same_type(const rsa_match *a, const rsa_match *b)
{
    return a->facts.dtype == b->facts.dtype && a->facts.byte_swapped == b->facts.byte_swapped;
}

/*
 * Whether the same elements fit as well in a likelier type: one that a file declares, or that needs
 * no scale or no swap. The integers 0 to 7 are also subnormal fp8 numbers, which nobody means.
 */
static bool has_likelier_type(const rsa_verdict *verdict, const rsa_finalist *finalist)
{
    for (int i = 0; i < verdict->count; i++) {
        const rsa_finalist *other = &verdict->finalists[i];
        if (other->candidate == finalist->candidate && other->cost < finalist->cost)
            return true;
    }
    return false;
}

/* Puts the cheapest first, and returns their count. */
static int rank_entries(rsa_screen *screen, const rsa_verdict *verdict, entry *entries)
{
    int count = 0;
    for (int i = 0; i < verdict->count; i++) {
        const rsa_finalist *finalist = &verdict->finalists[i];
        if (has_likelier_type(verdict, finalist))
            continue;
        for (int n = 0; n < finalist->candidate->name_count; n++) {
            const rsa_name *name = &finalist->candidate->names[n];
            rsa_match match;
            const int cost = rsa_describe_match(screen, finalist, name, &match);
            if (cost < 0)
                continue;
            int at = count++;
            for (; at > 0 && cost < entries[at - 1].cost; at--)
                entries[at] = entries[at - 1];
            entries[at] = (entry){finalist, name, cost};
        }
    }
    return count;
}

/*
 * Small numbers in i32 also fit as i8 with a pitch of 4, which skips the rest of each element. That
 * is worth saying only if a layout with a name of its own stores them so.
 */
static bool is_part_of(const entry *narrow, const entry *best)
{
    return narrow->finalist->candidate->bits < best->finalist->candidate->bits &&
           !narrow->name->customary;
}

static bool says_something_new(const rsa_detection *result, const rsa_match *match)
{
    bool has_places = false;
    bool has_type = false;
    for (int i = 0; i < result->match_count; i++) {
        has_places |= same_places(&result->matches[i], match);
        has_type |= same_type(&result->matches[i], match);
    }
    return !has_places || !has_type;
}

bool rsa_list_matches(rsa_screen *screen, const rsa_verdict *verdict, rsa_detection *result)
{
    entry entries[RSA_MAX_FINALISTS * RSA_MAX_NAMES];
    const int count = rank_entries(screen, verdict, entries);
    rsa_drop_matches(result->matches, &result->match_count);
    for (int i = 0; i < count && result->match_count < RSA_MAX_MATCHES; i++) {
        rsa_match match;
        if (is_part_of(&entries[i], &entries[0]) ||
            rsa_describe_match(screen, entries[i].finalist, entries[i].name, &match) < 0 ||
            !says_something_new(result, &match))
            continue;
        if (!rsa_copy_scales(entries[i].finalist, &match))
            return false;
        match.facts.is_weak = verdict->strength == RSA_WEAK;
        result->matches[result->match_count++] = match;
    }
    return true;
}

bool rsa_list_miss(rsa_screen *screen, const rsa_finalist *finalist, rsa_detection *result)
{
    rsa_match miss;
    if (rsa_describe_match(screen, finalist, finalist->candidate->names, &miss) < 0)
        return true;
    rsa_match *misses = result->near_misses;
    int at = 0;
    for (; at < result->near_miss_count && misses[at].facts.error <= miss.facts.error; at++) {
        if (same_places(&misses[at], &miss))
            return true;
    }
    if (at == RSA_MAX_MISSES)
        return true;
    if (!rsa_copy_scales(finalist, &miss))
        return false;
    int twin = at;
    while (twin < result->near_miss_count && !same_places(&misses[twin], &miss))
        twin++;
    /* A list that is taken to end at the twin loses just that. */
    if (twin < result->near_miss_count)
        insert(misses, &(int){twin + 1}, twin + 1, at, &miss);
    else
        insert(misses, &result->near_miss_count, RSA_MAX_MISSES, at, &miss);
    return true;
}
