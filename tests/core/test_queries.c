/* Questions about types and layouts. */
#include "support.h"

static restride_layout *layout_of(const restride_tensor *tensor)
{
    static restride_layout *layout;
    restride_layout_destroy(layout);
    layout = NULL;
    assert_ok(restride_layout_create(tensor, &layout, &error));
    return layout;
}

TEST(types_have_names_sizes_and_kinds)
{
    for (restride_dtype type = REF_FIRST_TYPE; type <= REF_LAST_TYPE; type++) {
        int bits = ref_type_bits(type);
        assert_string_equal(restride_dtype_name(type), ref_type_name(type));
        assert_int_equal(restride_dtype_bits(type), bits);
        assert_int_equal(restride_dtype_block_size(type), bits == 4 ? 64 : bits == 8 ? 32 : 16);
        assert_int_equal(restride_dtype_kind_of(type), type == RESTRIDE_BOOL ? RESTRIDE_KIND_BOOL
                                                       : ref_is_float(type)  ? RESTRIDE_KIND_FLOAT
                                                       : ref_is_signed_integer(type)
                                                           ? RESTRIDE_KIND_SIGNED
                                                           : RESTRIDE_KIND_UNSIGNED);
        restride_dtype parsed = RESTRIDE_DTYPE_NONE;
        assert_ok(restride_dtype_parse(ref_type_name(type), &parsed, &error));
        assert_int_equal(parsed, type);
    }
    assert_null(restride_dtype_name(RESTRIDE_DTYPE_NONE));
    assert_null(restride_dtype_name((restride_dtype)99));
    assert_int_equal(restride_dtype_bits(RESTRIDE_OPAQUE), 0);
    assert_int_equal(restride_dtype_bits((restride_dtype)-1), 0);
    assert_int_equal(restride_dtype_kind_of((restride_dtype)99), RESTRIDE_KIND_NONE);
}

TEST(types_go_by_other_libraries_names_too)
{
    static const struct {
        const char *name;
        restride_dtype type;
    } names[] = {{"float16", RESTRIDE_F16},
                 {"FP16", RESTRIDE_F16},
                 {" half ", RESTRIDE_F16},
                 {"torch.bfloat16", RESTRIDE_BF16},
                 {"np.uint8", RESTRIDE_U8},
                 {"float8_e4m3fn", RESTRIDE_F8E4M3FN},
                 {"float8_e8m0fnu", RESTRIDE_F8E8M0},
                 {"float4_e2m1fn", RESTRIDE_F4E2M1},
                 {"ml_dtypes.int4", RESTRIDE_I4}};
    restride_dtype parsed = RESTRIDE_DTYPE_NONE;
    for (int i = 0; i < REF_COUNT(names); i++) {
        assert_ok(restride_dtype_parse(names[i].name, &parsed, &error));
        assert_int_equal(parsed, names[i].type);
    }
    assert_refused(restride_dtype_parse("float17", &parsed, &error), RESTRIDE_ERROR_TYPE, "float17",
                   "f16");
    assert_refused(restride_dtype_parse("", &parsed, &error), RESTRIDE_ERROR_TYPE, "unknown");
    assert_refused(restride_dtype_parse("f16 f32", &parsed, &error), RESTRIDE_ERROR_TYPE,
                   "unknown type \"f16 f32\"");
    assert_refused(restride_dtype_parse(NULL, &parsed, &error), RESTRIDE_ERROR_ARGUMENT, "name");
}

TEST(the_library_describes_itself)
{
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", RESTRIDE_VERSION_MAJOR, RESTRIDE_VERSION_MINOR,
             RESTRIDE_VERSION_PATCH);
    assert_string_equal(restride_version(), version);
    for (restride_status a = RESTRIDE_OK; a <= RESTRIDE_ERROR_DEVICE; a++)
        for (restride_status b = a + 1; b <= RESTRIDE_ERROR_DEVICE + 1; b++)
            assert_string_not_equal(restride_status_name(a), restride_status_name(b));
    assert_true(restride_isa_available(restride_isa()));
    assert_true(restride_isa_available("portable"));
    assert_false(restride_isa_available("mmx"));
    assert_false(restride_isa_available(NULL));
    assert_true(restride_default_threads() >= 1);
}

TEST(a_message_says_whether_it_asks_for_a_shape)
{
    restride_plan *plan;
    const int64_t stored[] = {1, 1, 4, 4, 16};
    const restride_tensor *blocked =
        TENSOR("NC1HWC0", RESTRIDE_F16, .stored_rank = 5, .stored_shape = stored);
    assert_int_equal(restride_plan_create(blocked, NULL, TENSOR("NCHW"), NULL, &plan, &error),
                     RESTRIDE_ERROR_SHAPE);
    assert_true(restride_asks_for_shape(error.message));
    assert_int_equal(restride_plan_create(TENSOR("NCHW", RESTRIDE_F16, SHAPE(3, 4)), NULL,
                                          TENSOR("NHWC"), NULL, &plan, &error),
                     RESTRIDE_ERROR_SHAPE);
    assert_false(restride_asks_for_shape(error.message));
    assert_false(restride_asks_for_shape(NULL));
}

TEST(a_blocked_layout_answers_without_converting)
{
    const restride_layout *layout = layout_of(TENSOR("5hd", RESTRIDE_F16, SHAPE(2, 19, 5, 7)));
    assert_string_equal(restride_layout_name(layout), "NC1HWC0(c0=16)");
    assert_string_equal(restride_layout_axes(layout), "NCHW");
    assert_int_equal(restride_layout_dtype(layout), RESTRIDE_F16);
    assert_shape(restride_layout_rank(layout), restride_layout_shape(layout), LIST(2, 19, 5, 7));
    assert_shape(restride_layout_stored_rank(layout), restride_layout_stored_shape(layout),
                 LIST(2, 2, 5, 7, 16));
    assert_shape(5, restride_layout_strides(layout), LIST(2240, 1120, 224, 32, 2));
    assert_int_equal(restride_layout_count(layout), 1330);
    assert_int_equal(restride_layout_stored_count(layout), 2240);
    assert_int_equal(restride_layout_bytes(layout), 4480);
    assert_null(restride_layout_quantization(layout));

    char text[32];
    assert_int_equal(restride_layout_spell(layout, text, sizeof text), 21);
    assert_string_equal(text, "[n, c/16, h, w, c%16]");
    assert_int_equal(restride_layout_spell(layout, text, 4), 21);
    assert_string_equal(text, "[n,");
    assert_int_equal(restride_layout_spell(layout, NULL, 0), 21);
}

/* position, position from the innermost, extent, block, stride */
static void assert_axis(const restride_layout *layout, char letter, const int64_t expected[5])
{
    restride_axis_info info = {.struct_size = sizeof info};
    assert_ok(restride_layout_axis(layout, letter, &info, &error));
    assert_shape(
        LIST(info.position, info.position_from_inner, info.extent, info.block, info.stride), 5,
        expected);
}

TEST(axes_have_a_position_an_extent_and_a_stride)
{
    const restride_layout *layout = layout_of(TENSOR("NHWC", RESTRIDE_F32, SHAPE(2, 5, 7, 3)));
    assert_axis(layout, 'N', I64(0, 3, 2, 1, 420));
    assert_axis(layout, 'c', I64(3, 0, 3, 1, 4));
    restride_axis_info info = {.struct_size = sizeof info};
    assert_refused(restride_layout_axis(layout, 'D', &info, &error), RESTRIDE_ERROR_LAYOUT,
                   "no axis D", "NHWC");
    info.struct_size = 0;
    assert_refused(restride_layout_axis(layout, 'N', &info, &error), RESTRIDE_ERROR_ARGUMENT,
                   "struct_size");

    layout = layout_of(TENSOR("FRACTAL_Z", RESTRIDE_F16, SHAPE(20, 19, 3, 3)));
    assert_axis(layout, 'C', I64(0, 3, 19, 16, 9 * 1024));
    assert_axis(layout, 'H', I64(0, 3, 3, 1, 3 * 1024));
    assert_axis(layout, 'N', I64(1, 2, 20, 16, 512));

    layout = layout_of(TENSOR("HWC(h.pitch=48)", RESTRIDE_U8, SHAPE(2, 3, 3)));
    assert_axis(layout, 'H', I64(0, 2, 2, 1, 48));
    assert_axis(layout, 'W', I64(1, 1, 3, 1, 3));

    layout = layout_of(TENSOR("[(h w)/4, (h w)%4]", RESTRIDE_U8, SHAPE(3, 5)));
    assert_axis(layout, 'W', I64(0, 1, 5, 1, 0));

    layout = layout_of(TENSOR("ND", RESTRIDE_U8, SHAPE(3, 5)));
    info.struct_size = sizeof info;
    assert_refused(restride_layout_axis(layout, 'C', &info, &error), RESTRIDE_ERROR_LAYOUT,
                   "no axis letters");
}

TEST(shapes_expand_to_four_axes)
{
    int needed = -1;
    assert_ok(restride_needs_expansion("NC1HWC0", 3, &needed, &error));
    assert_true(needed);
    assert_ok(restride_needs_expansion("NC1HWC0", 4, &needed, &error));
    assert_false(needed);
    assert_ok(restride_needs_expansion("FRACTAL_NZ", 1, &needed, &error));
    assert_false(needed);
    assert_refused(restride_needs_expansion("NC1HWC0", -1, &needed, &error), RESTRIDE_ERROR_SHAPE,
                   "-1");

    static const int64_t by_rank[5][4] = {
        {1, 1, 1, 1}, {1, 5, 1, 1}, {1, 5, 6, 1}, {1, 5, 6, 7}, {5, 6, 7, 8}};
    int64_t nchw[4];
    for (int rank = 0; rank <= 4; rank++) {
        assert_ok(restride_expand_shape(rank, I64(5, 6, 7, 8), NULL, nchw, &error));
        assert_shape(4, nchw, 4, by_rank[rank]);
    }
    assert_ok(restride_expand_shape(2, I64(5, 6), "wN", nchw, &error));
    assert_shape(4, nchw, LIST(6, 1, 1, 5));
    assert_refused(restride_expand_shape(LIST(1, 2, 3, 4, 5), NULL, nchw, &error),
                   RESTRIDE_ERROR_SHAPE, "rank 5");
    assert_refused(restride_expand_shape(LIST(1, 2), "C", nchw, &error), RESTRIDE_ERROR_SHAPE,
                   "letters");
    assert_refused(restride_expand_shape(LIST(1, 2), "CC", nchw, &error), RESTRIDE_ERROR_LAYOUT,
                   "'C'");
    assert_refused(restride_expand_shape(LIST(1, 2), "CD", nchw, &error), RESTRIDE_ERROR_LAYOUT,
                   "'D'");
    assert_refused(restride_expand_shape(LIST(-2), NULL, nchw, &error), RESTRIDE_ERROR_SHAPE, "-2");
    assert_refused(restride_expand_shape(1, NULL, NULL, nchw, &error), RESTRIDE_ERROR_ARGUMENT,
                   "shape");
    assert_refused(restride_expand_shape(LIST(1), NULL, NULL, &error), RESTRIDE_ERROR_ARGUMENT,
                   "nchw");
}

TEST(bad_coordinates_and_offsets_are_refused)
{
    const restride_layout *layout = layout_of(TENSOR("HW", RESTRIDE_F32, SHAPE(2, 3)));
    int64_t offset;
    int64_t at[2];
    int is_padding;
    assert_refused(restride_layout_offset(layout, LIST(1, 3), &offset, &error),
                   RESTRIDE_ERROR_ARGUMENT, "coordinate 1", "3");
    assert_refused(restride_layout_offset(layout, LIST(-1, 0), &offset, &error),
                   RESTRIDE_ERROR_ARGUMENT, "-1");
    assert_refused(restride_layout_offset(layout, LIST(1), &offset, &error),
                   RESTRIDE_ERROR_ARGUMENT, "expected 2");
    assert_refused(restride_layout_coordinates(layout, 24, at, &is_padding, &error),
                   RESTRIDE_ERROR_ARGUMENT, "24");
    assert_refused(restride_layout_coordinates(layout, -4, at, &is_padding, &error),
                   RESTRIDE_ERROR_ARGUMENT, "-4");
    assert_refused(restride_layout_coordinates(layout, 6, at, &is_padding, &error),
                   RESTRIDE_ERROR_ARGUMENT, "into an element");

    assert_refused(restride_layout_offset(layout, 2, NULL, &offset, &error),
                   RESTRIDE_ERROR_ARGUMENT, "coordinates");
    assert_refused(restride_layout_offset(layout, LIST(0, 0), NULL, &error),
                   RESTRIDE_ERROR_ARGUMENT, "offset");
    assert_refused(restride_layout_coordinates(layout, 0, NULL, &is_padding, &error),
                   RESTRIDE_ERROR_ARGUMENT, "coordinates");
    assert_refused(restride_layout_coordinates(layout, 0, at, NULL, &error),
                   RESTRIDE_ERROR_ARGUMENT, "is_padding");
    assert_refused(restride_layout_axis(layout, 'H', NULL, &error), RESTRIDE_ERROR_ARGUMENT,
                   "info");

    layout = layout_of(TENSOR("HW", RESTRIDE_F32, SHAPE(2, 3), .strides = I64(0, 4)));
    assert_refused(restride_layout_coordinates(layout, 0, at, &is_padding, &error),
                   RESTRIDE_ERROR_ARGUMENT, "overlap");
}

TEST(a_null_layout_has_nothing)
{
    int64_t number;
    int is_padding;
    char text[4] = "x";
    assert_true(!restride_layout_name(NULL) && !restride_layout_shape(NULL) &&
                !restride_layout_axes(NULL) && !restride_layout_stored_shape(NULL) &&
                !restride_layout_strides(NULL) && !restride_layout_quantization(NULL));
    assert_true(!restride_layout_dtype(NULL) && !restride_layout_rank(NULL) &&
                !restride_layout_count(NULL) && !restride_layout_stored_rank(NULL) &&
                !restride_layout_stored_count(NULL) && !restride_layout_bytes(NULL));
    assert_true(restride_layout_spell(NULL, text, sizeof text) == 0 && !text[0]);
    assert_refused(restride_layout_axis(NULL, 'H', NULL, &error), RESTRIDE_ERROR_ARGUMENT,
                   "layout");
    assert_refused(restride_layout_offset(NULL, 0, NULL, &number, &error), RESTRIDE_ERROR_ARGUMENT,
                   "layout");
    assert_refused(restride_layout_coordinates(NULL, 0, &number, &is_padding, &error),
                   RESTRIDE_ERROR_ARGUMENT, "layout");
}

static void assert_offsets(const restride_layout *layout, const ref_storage *storage)
{
    assert_shape(restride_layout_stored_rank(layout), restride_layout_stored_shape(layout),
                 storage->stored.rank, storage->stored.extent);
    assert_int_equal(restride_layout_bytes(layout), storage->bytes);
    int64_t count = ref_shape_count(&storage->logical);
    int64_t at[REF_MAX_RANK] = {0};
    for (int64_t i = 0; i < count; i++, ref_advance(&storage->logical, at)) {
        int64_t offset = -1;
        assert_ok(restride_layout_offset(layout, storage->logical.rank, at, &offset, &error));
        assert_int_equal(offset, ref_position(storage, at));
    }
}

/* Each stored element is padding or leads back to itself, and the count of the latter is right. */
static void assert_coordinates(const restride_layout *layout, const ref_storage *storage)
{
    int64_t count = ref_shape_count(&storage->stored);
    int64_t stored_at[REF_MAX_ENTRIES] = {0};
    int64_t elements = 0;
    for (int64_t i = 0; i < count; i++, ref_advance(&storage->stored, stored_at)) {
        int64_t position = ref_stored_position(storage, stored_at);
        int64_t at[REF_MAX_RANK];
        int is_padding = -1;
        assert_ok(restride_layout_coordinates(layout, position, at, &is_padding, &error));
        if (!is_padding)
            assert_int_equal(ref_position(storage, at), position);
        elements += !is_padding;
    }
    assert_int_equal(elements, ref_shape_count(&storage->logical));
}

static void assert_text_parses_again(const ref_storage *storage, const char *text)
{
    assert_offsets(
        layout_of(TENSOR(text, storage->type, storage->logical.rank, storage->logical.extent, NULL,
                         storage->stored.rank, storage->stored.extent, storage->strides,
                         (size_t)storage->offset, (size_t)storage->element_size, storage->flags)),
        storage);
}

TEST(random_layouts_agree_with_the_index_formulas)
{
    for (uint64_t seed = 1; seed <= 100 + 900U / thinning(); seed++) {
        ref_case *c = ref_case_random(seed, 1 + (int64_t)seed % 150);
        restride_plan *plan = NULL;
        assert_ok(ref_case_plan(c, *PLAN_OPTIONS(0), &plan, &error));
        const restride_layout *source = restride_plan_source(plan);
        assert_offsets(source, &c->source);
        assert_offsets(restride_plan_destination(plan), &c->destination);
        assert_coordinates(restride_plan_destination(plan), &c->destination);

        char text[sizeof c->source.text];
        assert_in_range(restride_layout_spell(source, text, sizeof text), 2, sizeof text - 1);
        assert_text_parses_again(&c->source, text);
        assert_text_parses_again(&c->source, restride_layout_name(source));
        restride_plan_destroy(plan);
        ref_case_destroy(c);
    }
}

RUN_TESTS(CASE(types_have_names_sizes_and_kinds), CASE(types_go_by_other_libraries_names_too),
          CASE(the_library_describes_itself), CASE(a_message_says_whether_it_asks_for_a_shape),
          CASE(a_blocked_layout_answers_without_converting),
          CASE(axes_have_a_position_an_extent_and_a_stride), CASE(shapes_expand_to_four_axes),
          CASE(bad_coordinates_and_offsets_are_refused), CASE(a_null_layout_has_nothing),
          CASE(random_layouts_agree_with_the_index_formulas))
