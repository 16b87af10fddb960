/* Binds a layout's text to a tensor: finds the extents, matches the axes and builds the chain. */
#include "layout/layout.h"
#include "layout/missing_shape.h"

void rsd_match_letters(rsd_context *cx, rsd_chain *chain, const char *axes, const char *own,
                       const char *name)
{
    if (strcmp(axes, own) == 0)
        return;
    int rank = chain->shape.rank;
    int own_rank = (int)strlen(own);
    int *order = RSD_NEW(cx, int, rank);
    int64_t *extent = RSD_NEW(cx, int64_t, own_rank);
    int count = 0;
    uint64_t matched = 0;
    for (int i = 0; i < own_rank; i++) {
        int axis = rsd_find_axis(axes, own[i], own);
        extent[i] = axis < 0 ? 1 : chain->shape.extent[axis];
        if (axis >= 0) {
            order[count++] = axis;
            matched |= UINT64_C(1) << axis;
        }
    }
    for (int axis = 0; axis < rank; axis++) {
        if (matched >> axis & 1)
            continue;
        if (chain->shape.extent[axis] != 1)
            rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "%s has no axis %c, whose extent is %lld and not 1",
                     name, axes[axis], (long long)chain->shape.extent[axis]);
        order[count++] = axis;
    }
    rsd_chain_permute(cx, chain, order);
    rsd_chain_reshape(cx, chain, (rsd_shape){own_rank, extent});
}

static _Noreturn void refuse_rank(rsd_context *cx, rsd_shape shape, const char *name,
                                  const char *axes)
{
    rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "the shape %s has rank %d, but %s needs rank %zu (%s)",
             rsd_shape_text(cx, shape), shape.rank, name, strlen(axes), axes);
}

/* The letters by which a logical tensor meets a lettered layout. */
static const char *letters_for(rsd_context *cx, const rsd_spec *spec, rsd_logical logical)
{
    if (*logical.axes)
        return logical.axes;
    if (spec->expands && logical.shape.rank < 4)
        return rsd_expansion_axes(logical.shape.rank);
    if (logical.shape.rank != (int)strlen(spec->axes))
        refuse_rank(cx, logical.shape, spec->name, spec->axes);
    return spec->axes;
}

/* Takes the last axes by position. A tensor with too few gains leading ones: a vector is a row. */
static int match_positions(rsd_context *cx, rsd_chain *chain, const rsd_form *form,
                           const char *name)
{
    int missing = (int)strlen(form->axes) - chain->shape.rank;
    if (missing != 0 && form->matching != RSD_LAST_AXES)
        refuse_rank(cx, chain->shape, name, form->axes);
    for (; missing > 0; missing--)
        rsd_chain_regroup(cx, chain, 0, 0, 1, (int64_t[]){1});
    return -missing;
}

static rsd_measures bare_measures(const restride_layout *layout)
{
    const int64_t *stored = layout->chain.shape.extent;
    return (rsd_measures){layout->leading > 0 ? stored + layout->leading : stored, NULL};
}

void rsd_place_bare(rsd_context *cx, const restride_tensor *tensor, restride_layout *layout)
{
    layout->measures = bare_measures(layout);
    rsd_place(cx, tensor, layout);
    layout->count = layout->stored_count;
}

static void bind(rsd_context *cx, const restride_tensor *tensor, const rsd_spec *spec,
                 rsd_facts *facts, restride_layout *layout)
{
    layout->count = rsd_checked_size(cx, layout->logical.shape);
    layout->chain = (rsd_chain){.shape = layout->logical.shape};
    layout->leading = 0;
    layout->quantization = NULL;
    layout->arena = (rsd_arena){0};
    if (*spec->axes) {
        rsd_match_letters(cx, &layout->chain, letters_for(cx, spec, layout->logical), spec->axes,
                          spec->name);
    }
    /* Even a tensor of rank 0 has known extents, which NULL would deny. */
    static const int64_t no_extents[1];
    facts->extents = layout->chain.shape.rank > 0 ? layout->chain.shape.extent : no_extents;
    facts->rank = layout->logical.shape.rank;
    const rsd_known_form known = rsd_spec_form(cx, spec, facts);
    layout->form = known.form;
    layout->name = known.name;
    memcpy(layout->values, known.values, sizeof known.values);
    if (!*spec->axes)
        layout->leading = match_positions(cx, &layout->chain, layout->form, layout->name);
    layout->measures = spec->is_bare ? bare_measures(layout)
                                     : rsd_form_lower(cx, layout->form, layout->leading,
                                                      facts->element_bits, &layout->chain);
    rsd_place(cx, tensor, layout);
}

/*
 * Puts a `shape` that is given by name among the extents of `axes`, which start as unknown.
 * A destination may name other axes too, with extent 1, as its layout may.
 */
static int64_t *named_extents(rsd_context *cx, const restride_tensor *tensor, const char *axes,
                              bool is_destination)
{
    int64_t *extents = RSD_NEW(cx, int64_t, (int64_t)strlen(axes));
    for (int i = 0; axes[i]; i++)
        extents[i] = -1;
    if (!tensor->shape_axes)
        return extents;
    rsd_shape given = rsd_shape_from(cx, "shape", tensor->rank, tensor->shape, RSD_LETTERS);
    if (strlen(tensor->shape_axes) != (size_t)given.rank)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "shape_axes has %zu letters, expected the rank, %d",
                 strlen(tensor->shape_axes), given.rank);
    for (int i = 0; i < given.rank; i++) {
        char letter = rsd_upper(tensor->shape_axes[i]);
        int axis = rsd_find_axis(axes, letter, "");
        if (axis < 0 && is_destination && *axes && given.extent[i] == 1)
            continue;
        if (axis < 0)
            rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "the shape names the axis %c, but %s%s",
                     rsd_is_letter(letter) ? letter : '?',
                     *axes ? "the axes are " : "the layout has no axis letters", axes);
        if (extents[axis] >= 0)
            rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "the shape names the axis %c twice", letter);
        extents[axis] = given.extent[i];
    }
    return extents;
}

/* Learns what it can about a form's axes from one term's extent. */
static void solve(const rsd_form *form, int index, int64_t extent, const int64_t *term_extents,
                  int64_t *axis_extents)
{
    const rsd_term *term = &form->terms[index];
    if (term_extents[index] >= 0)
        return;
    if (term->kind == RSD_TERM_AXIS) {
        axis_extents[term->axis] = extent;
    } else if (term->kind == RSD_TERM_PIECE) {
        if (term->divisor == 1 || extent == 0)
            solve(form, term->base, extent, term_extents, axis_extents);
    } else if (term->kind == RSD_TERM_GAP) {
        solve(form, term->base, rsd_max(extent - term->gap, 0), term_extents, axis_extents);
    } else {
        int unknown_count = 0;
        for (int i = 0; i < term->part_count; i++) {
            int64_t part = term_extents[term->parts[i]];
            if (part == 0)
                return;
            unknown_count += part < 0;
            extent /= rsd_max(part, 1);
        }
        for (int i = 0; i < term->part_count && (unknown_count == 1 || extent == 1); i++)
            solve(form, term->parts[i], extent, term_extents, axis_extents);
    }
}

/* Adds the extents that a preset's parameters settle. Those that were given stay, to be checked. */
static void add_implied(rsd_context *cx, const rsd_spec *spec, const rsd_known_form *known,
                        rsd_shape own_stored, int64_t *extents)
{
    if (!spec->preset || !spec->preset->imply)
        return;
    int rank = (int)strlen(known->form->axes);
    int64_t *implied = RSD_COPY(cx, int64_t, extents, rank);
    spec->preset->imply(cx, own_stored, known->values, implied);
    for (int i = 0; i < rank; i++) {
        if (extents[i] < 0)
            extents[i] = implied[i];
    }
}

/*
 * The extents of a source's own axes (after any leading ones), from those given by name and the
 * stored shape. An axis that `order` lacks must be 1, so padding cannot hide it.
 */
static rsd_shape infer_shape(rsd_context *cx, const restride_tensor *tensor, const rsd_spec *spec,
                             const char *order, rsd_facts *facts)
{
    facts->extents = *spec->axes ? named_extents(cx, tensor, spec->axes, false) : NULL;
    const rsd_known_form known = rsd_spec_form(cx, spec, facts);
    const rsd_form *form = known.form;
    const char *name = known.name;
    int64_t *extents = named_extents(cx, tensor, form->axes, false);
    int rank = (int)strlen(form->axes);
    int own_stored_rank = rsd_form_stored_rank(form);
    int leading = facts->stored.rank - own_stored_rank;
    bool readable =
        facts->stored.extent && (leading == 0 || (leading > 0 && form->matching == RSD_LAST_AXES));

    int64_t *term_extents = RSD_NEW(cx, int64_t, form->term_count);
    bool spaced =
        own_stored_rank > 1 && rsd_has_spacing(&form->entries[own_stored_rank - 2].spacing);
    rsd_shape own_stored = {0, NULL};
    if (readable && !spaced)
        own_stored = (rsd_shape){own_stored_rank, facts->stored.extent + leading};
    add_implied(cx, spec, &known, own_stored, extents);
    for (int pass = 0; pass < 2; pass++) {
        for (int e = 0; readable && e < own_stored_rank - spaced; e++) {
            rsd_form_extents(cx, form, extents, term_extents);
            solve(form, form->entries[e].term, facts->stored.extent[leading + e], term_extents,
                  extents);
        }
        for (int i = 0; *order && i < rank; i++) {
            if (extents[i] < 0 && rsd_find_axis(order, form->axes[i], form->axes) < 0)
                extents[i] = 1;
        }
    }
    for (int i = 0; i < rank; i++) {
        if (extents[i] >= 0)
            continue;
        if (readable)
            rsd_refuse_missing_shape(cx, facts, name, form->axes, extents,
                                     "the stored shape hides it in padding or in a merged axis");
        if (!tensor->stored_shape)
            rsd_refuse_missing_shape(cx, facts, name, form->axes, extents,
                                     "there is no stored shape");
        if (facts->stored.rank == 1)
            rsd_refuse_missing_shape(
                cx, facts, name, form->axes, extents,
                rsd_format(cx, "the stored shape %s is flat", rsd_shape_text(cx, facts->stored)));
        if (spec->plain && !spaced)
            refuse_rank(cx, facts->stored, name, form->axes);
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                 "the stored shape %s has rank %d, but %s is stored with rank %d%s",
                 rsd_shape_text(cx, facts->stored), facts->stored.rank, spec->name, own_stored_rank,
                 form->matching == RSD_LAST_AXES ? " or more" : "");
    }
    rsd_chain whole = {.shape = {readable ? leading : 0, facts->stored.extent}};
    rsd_chain_regroup(cx, &whole, whole.shape.rank, 0, rank, extents);
    return rsd_shape_from(cx, "the shape", whole.shape.rank, whole.shape.extent,
                          RSD_MAX_LOGICAL_RANK);
}

static rsd_logical logical_of_source(rsd_context *cx, const restride_tensor *tensor,
                                     const rsd_spec *spec, const char *order, rsd_facts *facts)
{
    if (spec->plain || !*spec->axes || (tensor->flags & RESTRIDE_DOCUMENTED_ORDER))
        order = "";
    const char *axes = *order ? order : spec->axes;

    bool positional = tensor->shape ? !tensor->shape_axes : !tensor->stored_shape;
    if (positional) {
        rsd_shape shape =
            rsd_shape_from(cx, "shape", tensor->rank, tensor->shape, RSD_MAX_LOGICAL_RANK);
        if (!*order && spec->expands && shape.rank < 4 && tensor->shape)
            axes = rsd_expansion_axes(shape.rank);
        else if (*axes && shape.rank != (int)strlen(axes))
            refuse_rank(cx, shape, *order ? "the logical order" : spec->name, axes);
        return (rsd_logical){shape, axes};
    }
    rsd_chain own = {.shape = infer_shape(cx, tensor, spec, order, facts)};
    if (*order)
        rsd_match_letters(cx, &own, spec->axes, order, "the destination");
    return (rsd_logical){own.shape, axes};
}

void rsd_bind_source(rsd_context *cx, const restride_tensor *tensor, const rsd_spec *spec,
                     const char *order, restride_layout *layout)
{
    layout->element = rsd_element_of(cx, tensor, tensor->dtype, tensor->element_size);
    rsd_facts facts = {.dtype = tensor->dtype,
                       .element_bits = rsd_element_bits(layout->element),
                       .rank = -1,
                       .shape_axes = tensor->shape_axes,
                       .destination_axes = spec->preset && *spec->axes ? order : NULL};
    if (tensor->stored_shape)
        facts.stored = rsd_shape_from(cx, "stored_shape", tensor->stored_rank, tensor->stored_shape,
                                      RSD_MAX_RANK);
    bool by_position = tensor->shape && !tensor->shape_axes;
    int rank = by_position ? tensor->rank : tensor->shape_axes ? -1 : tensor->stored_rank;
    spec = rsd_spec_variant(cx, spec, order, rank);
    layout->logical = logical_of_source(cx, tensor, spec, order, &facts);
    bind(cx, tensor, spec, &facts, layout);
}

static void check_given_shape(rsd_context *cx, const restride_tensor *tensor, rsd_logical logical)
{
    bool agrees = true;
    if (tensor->shape_axes) {
        const int64_t *named = named_extents(cx, tensor, logical.axes, true);
        for (int i = 0; logical.axes[i]; i++)
            agrees &= named[i] < 0 || named[i] == logical.shape.extent[i];
    } else {
        agrees = rsd_same_shape(logical.shape, rsd_shape_from(cx, "shape", tensor->rank,
                                                              tensor->shape, RSD_MAX_LOGICAL_RANK));
    }
    if (!agrees)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE, "the shape is %s, but the result's is %s%s%s",
                 rsd_format_list(cx, tensor->rank, tensor->shape),
                 rsd_shape_text(cx, logical.shape), *logical.axes ? " as " : "", logical.axes);
}

void rsd_bind_destination(rsd_context *cx, const restride_tensor *tensor, const rsd_spec *spec,
                          rsd_logical logical, rsd_element element, restride_layout *layout)
{
    if (tensor->shape)
        check_given_shape(cx, tensor, logical);
    spec = rsd_spec_variant(cx, spec, logical.axes, logical.shape.rank);
    if (*spec->axes)
        logical.axes = letters_for(cx, spec, logical);
    layout->logical = logical;
    layout->element = element;
    rsd_facts facts = {
        .dtype = element.dtype, .element_bits = rsd_element_bits(element), .rank = -1};
    bind(cx, tensor, spec, &facts, layout);
    rsd_refuse_overlap(cx, layout);
}
