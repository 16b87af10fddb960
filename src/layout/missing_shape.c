#include "layout/missing_shape.h"

#include "base/text.h"
#include "layout/synonyms.h"

#define REQUEST "needs the logical shape"

int restride_asks_for_shape(const char *message)
{
    return message && strstr(message, REQUEST);
}

/* Whether `axes` lacks this letter, and has the one that it stands for. */
static bool is_other_name(const char *axes, char letter)
{
    const char other = rsd_axis_synonym(letter);
    return other && !strchr(axes, letter) && strchr(axes, other);
}

static bool has_other_name(const char *axes, const char *written)
{
    for (; written && *written; written++) {
        if (is_other_name(axes, rsd_upper(*written)))
            return true;
    }
    return false;
}

/* Someone who has written O for N would also write I for C, so the two are renamed together. */
static char letter_as_written(const rsd_facts *facts, const char *axes, char letter)
{
    const char other = rsd_axis_synonym(letter);
    const bool renamed =
        has_other_name(axes, facts->shape_axes) || has_other_name(axes, facts->destination_axes);
    return rsd_lower(renamed && is_other_name(axes, other) ? other : letter);
}

/* The letters of the unknown extents with commas between them, each followed by `suffix`. */
static const char *list_unknown(rsd_context *cx, const rsd_facts *facts, const char *axes,
                                const int64_t *extents, const char *suffix)
{
    const char *list = "";
    for (int i = 0; axes[i]; i++) {
        if (extents[i] < 0)
            list = rsd_format(cx, "%s%s%c%s", list, *list ? "," : "",
                              letter_as_written(facts, axes, axes[i]), suffix);
    }
    return list;
}

const char *rsd_ask_for_shape(rsd_context *cx, const rsd_facts *facts, const char *axes,
                              const int64_t *extents)
{
    return rsd_format(cx, REQUEST ", by position or by name (%s)",
                      list_unknown(cx, facts, axes, extents, "=..."));
}

void rsd_refuse_missing_shape(rsd_context *cx, const rsd_facts *facts, const char *name,
                              const char *axes, const int64_t *extents, const char *reason)
{
    const char *letters = list_unknown(cx, facts, axes, extents, "");
    const bool several = strlen(letters) > 1;
    rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "%s %s: %s, so the extent%s of %s %s unknown", name,
             rsd_ask_for_shape(cx, facts, axes, extents), reason, several ? "s" : "", letters,
             several ? "are" : "is");
}
