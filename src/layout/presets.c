/* The table of named layouts. docs/catalogue.md is generated from it. */
#include "layout/presets.h"

#include "layout/missing_shape.h"
#include "layout/recurrent.h"

#define USUAL(...) ((const int64_t[]){__VA_ARGS__, 0})

static const int64_t no_usual[] = {0};

/* clang-format off */
static const rsd_parameter c0 = {
    {"c0", "channel block; by default 64 for 4-bit types, 32 for others up to 8 bits, or else 16",
     USUAL(8, 16, 32, 64)},
    RSD_DEFAULT_BY_TYPE, .stored_axis = -1};
static const rsd_parameter r0 = {
    {"r0", "rows in a tile; by default 16", USUAL(16, 32)}, .fallback = 16, .stored_axis = -2};
static const rsd_parameter square_r0 = {
    {"r0", "rows in a tile of FRACTAL_ZZ; by default c0", USUAL(16, 32)},
    RSD_DEFAULT_AS_FIRST, .stored_axis = -2};
static const rsd_parameter groups = {
    {"groups", "groups of the convolution, which must divide N; by default 1", no_usual},
    .fallback = 1, .divides = 'N'};
static const rsd_parameter input_size = {
    {"input_size", "a recurrent layer's inputs; FRACTAL_ZN_RNN needs it", no_usual},
    .rule = RSD_DEFAULT_REFUSED};
static const rsd_parameter hidden_size = {
    {"hidden_size", "its hidden units, which must divide N; FRACTAL_ZN_RNN and ND_RNN_BIAS need it",
     no_usual},
    .rule = RSD_DEFAULT_REFUSED};
static const rsd_parameter lstm_input_size = {
    {"input_size", "in FRACTAL_ZN_LSTM, by default C - hidden_size", no_usual}, .fallback = 0};
static const rsd_parameter lstm_hidden_size = {
    {"hidden_size", "in FRACTAL_ZN_LSTM, by default N/4", no_usual}, .fallback = 0};
static const rsd_parameter bias_c0 = {
    {"c0", "in ND_RNN_BIAS, the multiple that a gate is padded to, with the same default",
     USUAL(8, 16, 32, 64)},
    .rule = RSD_DEFAULT_BY_TYPE};
static const rsd_parameter dla_align = {
    {"align", "bytes that a row is rounded up to; by default 64", USUAL(32, 64)}, .fallback = 64};
static const rsd_parameter vector = {
    {"v", "channels in a vector, which must divide C; by default 4", USUAL(4, 32)},
    .fallback = 4, .stored_axis = -1, .divides = 'C'};
static const rsd_parameter ld = {
    {"ld", "leading dimension in elements; by default the least", no_usual}, .rule = RSD_DEFAULT_NONE};
static const rsd_parameter c2 = {
    {"c2", "channel block; by default 16 bytes of elements", USUAL(4, 8, 16, 32)},
    RSD_DEFAULT_IN_BYTES, .fallback = 16, .stored_axis = -1};
static const rsd_parameter hw = {
    {"hw", "stored length of a plane in pixels; by default H*W", no_usual}, .rule = RSD_DEFAULT_NONE};
static const rsd_parameter atom = {
    {"atom", "channel block; by default 32 bytes of elements", USUAL(16, 32)},
    RSD_DEFAULT_IN_BYTES, .fallback = 32, .stored_axis = -1};
static const rsd_parameter line_stride = {
    {"line_stride", "bytes, a multiple of 32; by default dense", no_usual},
    RSD_DEFAULT_NONE, .multiple = 32};
static const rsd_parameter surface_stride = {
    {"surface_stride", "bytes, a multiple of 32; by default dense", no_usual},
    RSD_DEFAULT_NONE, .multiple = 32};
static const rsd_parameter stride_y = {
    {"stride_y", "bytes between rows; by default dense", no_usual}, .rule = RSD_DEFAULT_NONE};
static const rsd_parameter stride_c = {
    {"stride_c", "bytes between channel blocks; by default dense", no_usual},
    .rule = RSD_DEFAULT_NONE};
static const rsd_parameter stride_x = {
    {"stride_x", "bytes between columns; by default dense", no_usual}, .rule = RSD_DEFAULT_NONE};
static const rsd_parameter interleave = {
    {"p", "output channels that are interleaved; by default 1", USUAL(2, 4, 8, 16, 32, 64, 128)},
    .fallback = 1, .stored_axis = -2};
static const rsd_parameter input_block = {
    {"q", "input channels in a block; by default 1", USUAL(2, 4, 8)},
    .fallback = 1, .stored_axis = -1};
static const rsd_parameter pack = {
    {"pack", "channel block; by default 4", USUAL(4, 8, 16)}, .fallback = 4, .stored_axis = -1};
static const rsd_parameter elempack = {
    {"elempack", "block of the outermost axis; by default 4", USUAL(1, 4, 8, 16)}, .fallback = 4};
static const rsd_parameter use_padding = {
    {"use_padding", "1 pads an axis that elempack does not divide; by default it is left unpacked",
     USUAL(1)},
    RSD_DEFAULT_NONE, .only_usual = true};
static const rsd_parameter tile_height = {
    {"height", "rows in a tile: 1, 2, 4, 8, 16 or, by default, 32", USUAL(1, 2, 4, 8, 16, 32)},
    .fallback = 32, .only_usual = true};
/* clang-format on */

/* How many runs of `length` it takes to end on a whole block. */
static int64_t times_to_fill(int64_t length, int64_t block)
{
    return block / rsd_max(rsd_gcd(length, block), 1);
}

/*
 * Groups are bundled until both channel counts fill whole blocks. A group's place in its bundle is
 * part of both the input and the output channel, which puts the groups on a block diagonal.
 */
static const char *bundled(rsd_context *cx, const rsd_facts *facts, const int64_t *values,
                           const char *depth)
{
    int64_t columns = values[0], rows = values[1], group_count = values[2];
    if (group_count == 1)
        return NULL;
    if (facts->extents[0] < 0 || facts->extents[1] < 0)
        rsd_refuse_missing_shape(cx, facts, "a layout with groups", "NC", facts->extents,
                                 "the stored shape hides it in padding");
    long long outputs = rsd_max(facts->extents[0] / group_count, 1);
    int64_t to_fill_columns = times_to_fill(facts->extents[1], columns);
    int64_t to_fill_rows = times_to_fill(outputs, rows);
    int64_t to_fill_both =
        rsd_product(cx, times_to_fill(to_fill_rows, to_fill_columns), to_fill_rows);
    long long bundle = rsd_min(group_count, to_fill_both);

    const char *place = bundle > 1 ? rsd_format(cx, "(n/%lld)%%%lld ", outputs, bundle) : "";
    const char *in = rsd_format(cx, "(%sc)", place);
    const char *out = rsd_format(cx, "(%sn%%%lld)", place, outputs);
    return rsd_format(cx, "[(n/%lld %s %s/{c0} h w), %s/{r0}, %s%%{r0}, %s%%{c0}]",
                      outputs * bundle, depth, in, out, out, in);
}

static const char *with_groups(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    return bundled(cx, facts, values, "");
}

static const char *with_groups_3d(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    return bundled(cx, facts, values, "d");
}

static const char *dla_channels(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    (void)values;
    int64_t channels = facts->extents[1];
    if (channels == 2 || channels > 4)
        rsd_fail(cx, RESTRIDE_ERROR_SHAPE,
                 "C has extent %lld, but tensorrt:DLA_HWC4 holds 1, 3 or 4 channels",
                 (long long)channels);
    return channels == 1 ? "[n, h:align={align}, w, c]" : NULL;
}

static const char *unpacked_if_ragged(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    (void)cx;
    if (!values[1] && facts->extents[0] > 0 && facts->extents[0] % values[0] != 0)
        values[0] = 1;
    return NULL;
}

static const char *one_row_of_faces(rsd_context *cx, const rsd_facts *facts, int64_t *values)
{
    (void)cx;
    (void)facts;
    return values[0] < 32 ? "[..., r/{height}, c/32, (c/16)%2, r%{height}, c%16]" : NULL;
}

/* clang-format off */
/* A row starts with: name, aliases, vendor, kind, axes, form and a type that it is used for. */
#define ROW(name, aliases, vendor, kind, axes, form, type, ...) \
    {name, aliases, vendor, RESTRIDE_PRESET_##kind, axes, form, RESTRIDE_##type, __VA_ARGS__}

#define ASCEND "Huawei Ascend"
#define GE_VECTORS "GraphEngine's test vectors"
#define MINDSPORE "MindSpore's source"
#define TENSORRT "NVIDIA TensorRT"
#define TENSORRT_HEADER "NvInferRuntime.h"
#define CUBLASLT "NVIDIA cuBLASLt"
#define ACL "Arm Compute Library"
#define ACL_FORM "[o/{p}, h, w, i/{q}, o%{p}, i%{q}]"

#define NZ_WITH_C0(size) \
    {ROW("FRACTAL_NZ_C0_" #size, "", ASCEND, MATRIX, "", \
         "[..., k/" #size ", r/{r0}, r%{r0}, k%" #size "]", F32, .checked = "torch_npu's source"), \
     .parameters = {&r0}}

/* TensorRT passes any leading axes through, so a tensor without letters may have any rank. */
#define TENSORRT_ROW(name, aliases, axes, entries, type, ...) \
    ROW("tensorrt:" name, aliases, TENSORRT, IMAGE, "N" axes, "[n, " entries "]", type, \
        .checked = __VA_ARGS__), \
    .variants = {{"", "..." axes " -> [..., " entries "]"}}

#define NCNN_ROW(axes, form) \
    {ROW("ncnn:" axes, "", "Tencent ncnn", IMAGE, axes, form, F32, \
         .example = "ncnn:" axes "(elempack=8,use_padding=1)", .checked = "ncnn's source"), \
     .parameters = {&elempack, &use_padding}, .spell = unpacked_if_ragged}

const rsd_preset rsd_presets[] = {
    {ROW("NC1HWC0", "5HD 5D", ASCEND, IMAGE, "NCHW", "[n, c/{c0}, h, w, c%{c0}]", F16,
         .note = "Atlas A2 and A3 use c0=8 for f32, here and in the fractal formats.",
         .checked = GE_VECTORS),
     .parameters = {&c0}, .expands = true},
    {ROW("NC1HWC0_C04", "", ASCEND, IMAGE, "NCHW", "[n, c/4, h, w, c%4]", F16,
         .checked = MINDSPORE),
     .expands = true},
    {ROW("NDC1HWC0", "", ASCEND, IMAGE, "NCDHW", "[n, d, c/{c0}, h, w, c%{c0}]", F16,
         .checked = MINDSPORE),
     .parameters = {&c0}},
    {ROW("FRACTAL_Z", "FRAC_Z FracZ FZ", ASCEND, WEIGHTS, "NCHW",
         "[(c/{c0} h w), n/{r0}, n%{r0}, c%{c0}]", F16, .example = "FRACTAL_Z(groups=32)",
         .note = "With groups, C is the number of input channels of one group. Several groups are "
                 "packed into a bundle, so that their channels fill whole tiles. A bundle is "
                 "stored as a block-diagonal matrix, with padding off the diagonal.",
         .checked = GE_VECTORS " (with groups, for one bundle; its source for several)"),
     .parameters = {&c0, &r0, &groups}, .expands = true, .spell = with_groups},
    {ROW("FRACTAL_Z_3D", "", ASCEND, WEIGHTS, "NCDHW",
         "[(d c/{c0} h w), n/{r0}, n%{r0}, c%{c0}]", F16,
         .note = "Groups are bundled as in FRACTAL_Z. The bundles are the outermost axis, before "
                 "d.",
         .checked = MINDSPORE "; metadef's shapes for groups"),
     .parameters = {&c0, &r0, &groups}, .spell = with_groups_3d},
    {ROW("FRACTAL_Z_3D_TRANSPOSE", "", ASCEND, WEIGHTS, "NCDHW",
         "[(d n/{c0} h w), c/{r0}, c%{r0}, n%{c0}]", F16,
         .note = "For 8-bit types metadef reports another shape.",
         .checked = "GraphEngine's source"),
     .parameters = {&c0, &r0}},
    {ROW("FRACTAL_Z_C04", "FRAC_Z_C04", ASCEND, WEIGHTS, "NCHW",
         "[(h w c%4)/{c0}, n/{r0}, n%{r0}, (h w c%4)%{c0}]", F16,
         .note = "C is at most 4. The 8-bit tile is metadef's 16x32; MindSpore has 16x16 and "
                 "GraphEngine 32x32.",
         .checked = MINDSPORE " and GraphEngine's"),
     .parameters = {&c0, &r0}, .expands = true},
    {ROW("C1HWNCoC0", "6D", ASCEND, WEIGHTS, "NCHW", "[c/{c0}, h, w, n, c%{c0}, c%{c0}]", F16,
         .checked = GE_VECTORS),
     .parameters = {&c0}, .expands = true},
    {ROW("FRACTAL_NZ", "FRAC_NZ NZ", ASCEND, MATRIX, "", "[..., k/{c0}, r/{r0}, r%{r0}, k%{c0}]",
         F16,
         .note = "A vector is one row. Older GraphEngine had 8-bit tiles of 32 rows (r0=32).",
         .checked = GE_VECTORS " (its source for the 8-bit tile of 16 rows)"),
     .parameters = {&c0, &r0}},
    NZ_WITH_C0(2),
    NZ_WITH_C0(4),
    NZ_WITH_C0(8),
    NZ_WITH_C0(16),
    NZ_WITH_C0(32),
    {ROW("FRACTAL_ZN", "FRAC_ZN ZN", ASCEND, MATRIX, "", "[..., k/{c0}, n/{r0}, n%{r0}, k%{c0}]",
         F16, .note = "The right-hand matrix, K by N.", .checked = "the PTO manual"),
     .parameters = {&c0, &r0}},
    {ROW("FRACTAL_ZZ", "FRAC_ZZ ZZ", ASCEND, MATRIX, "", "[..., r/{r0}, k/{c0}, r%{r0}, k%{c0}]",
         F16, .note = "A vector is one row.", .checked = GE_VECTORS),
     .parameters = {&c0, &square_r0}},
    {ROW("FRACTAL_ZN_RNN", "", ASCEND, MATRIX, "",
         "[..., k/16, (n/{hidden_size} (n%{hidden_size})/16), (n%{hidden_size})%16, k%16]", F16,
         .example = "FRACTAL_ZN_RNN(input_size=13,hidden_size=30)",
         .note = "The matrix is K by N. N is hidden_size times the number of gates. K is "
                 "input_size, hidden_size or their sum. If it is the sum, padding after the input "
                 "rows makes the hidden rows start a new tile: with input_size=13, k is "
                 "`(k+3@13)`. If c0 is not 16, a tile holds c0 columns of 16 rows in the same "
                 "order, but its stored shape is the vendor's 16 by c0.",
         .checked = "TransDataRNN's source for f16; metadef's shapes (where c0 is not "
                    "16, the order in a tile is unverified)"),
     .parameters = {&input_size, &hidden_size, &c0}, .spell = rsd_spell_rnn,
     .imply = rsd_imply_rnn},
    {ROW("FRACTAL_ZN_LSTM", "", ASCEND, WEIGHTS, "NC",
         "[c/16, (n/{hidden_size} (n%{hidden_size})/16), (n%{hidden_size})%16, c%16]", F16,
         .note = "N is 4 times hidden_size, for the four gates. C is input_size + hidden_size, "
                 "with padding between the two as in FRACTAL_ZN_RNN. Tiles are 16x16 for every "
                 "type. If your weight has the gates along its columns, give its layout as `CN`.",
         .checked = "MindSpore's and metadef's shapes (the order of the elements is unverified: it "
                    "is taken from FRACTAL_ZN_RNN)"),
     .parameters = {&lstm_input_size, &lstm_hidden_size}, .spell = rsd_spell_lstm,
     .imply = rsd_imply_lstm},
    {ROW("ND_RNN_BIAS", "", ASCEND, MATRIX, "",
         "[..., (n/{hidden_size} (n%{hidden_size})/{c0} (n%{hidden_size})%{c0})]", F16,
         .example = "ND_RNN_BIAS(hidden_size=30)",
         .checked = "TransDataRNN's source for f16 and f32; metadef's shapes (where c0 is not 16, "
                    "the order is unverified)"),
     .parameters = {&hidden_size, &bias_c0}, .spell = rsd_spell_bias, .imply = rsd_imply_bias},

    {ROW("tensorrt:LINEAR", "", TENSORRT, IMAGE, "NCHW", "[n, c, h, w]", F32,
         .note = "A tensor with a D axis is stored as NCDHW, and one without letters is "
                 "row-major.",
         .checked = TENSORRT_HEADER),
     .variants = {{"NCDHW", "[n, c, d, h, w]"}, {"", "[...]"}}},
    {TENSORRT_ROW("CHW2", "tensorrt:NC/2HW2", "CHW", "c/2, h, w, c%2", F16, TENSORRT_HEADER)},
    {TENSORRT_ROW("HWC8", "tensorrt:NHWC8", "CHW", "h, w, (c/8 c%8)", F16, TENSORRT_HEADER)},
    {TENSORRT_ROW("CHW4", "tensorrt:NC/4HW4", "CHW", "c/4, h, w, c%4", I8, TENSORRT_HEADER)},
    {TENSORRT_ROW("CHW16", "tensorrt:NC/16HW16", "CHW", "c/16, h, w, c%16", F16, TENSORRT_HEADER)},
    {TENSORRT_ROW("CHW32", "tensorrt:NC/32HW32", "CHW", "c/32, h, w, c%32", I8, TENSORRT_HEADER)},
    {TENSORRT_ROW("DHWC8", "tensorrt:NDHWC8", "CDHW", "d, h, w, (c/8 c%8)", F16, TENSORRT_HEADER)},
    {TENSORRT_ROW("CDHW32", "", "CDHW", "c/32, d, h, w, c%32", I8, TENSORRT_HEADER)},
    {TENSORRT_ROW("HWC", "", "CHW", "h, w, c", F32, TENSORRT_HEADER)},
    {TENSORRT_ROW("DLA_LINEAR", "", "CHW", "c, h:align={align}, w", F16, TENSORRT_HEADER),
     .parameters = {&dla_align}},
    {ROW("tensorrt:DLA_HWC4", "", TENSORRT, IMAGE, "NCHW", "[n, h:align={align}, w, c%4]", I8,
         .note = "C is 1, 3 or 4, and a single channel is not padded.",
         .checked = TENSORRT_HEADER " (Orin's 64 bytes; Xavier's 32 are unverified)"),
     .parameters = {&dla_align}, .spell = dla_channels},
    {TENSORRT_ROW("HWC16", "tensorrt:NHWC16", "CHW", "h, w, (c/16 c%16)", F16, TENSORRT_HEADER)},
    {TENSORRT_ROW("DHWC", "", "CDHW", "d, h, w, c", F32, TENSORRT_HEADER)},

    {ROW("cudnn:NCHW_VECT_C", "", "NVIDIA cuDNN", IMAGE, "NCHW", "[n, c/{v}, h, w, c%{v}]", I8,
         .note = "The further reordering of INT8x32 filters is not included.",
         .checked = "TensorFlow's description of it (v=32 is unverified)"),
     .parameters = {&vector}},

    {ROW("cublaslt:COL", "", CUBLASLT, MATRIX, "", "[..., c:stride={ld}, r]", F16,
         .checked = "cublasLt.h"),
     .parameters = {&ld}},
    {ROW("cublaslt:ROW", "", CUBLASLT, MATRIX, "", "[..., r:stride={ld}, c]", F16,
         .checked = "cublasLt.h"),
     .parameters = {&ld}},
    {ROW("cublaslt:COL32", "", CUBLASLT, MATRIX, "", "[..., c/32:stride={ld}, r, c%32]", I8,
         .checked = "cublasLt.h"),
     .parameters = {&ld}},
    {ROW("cublaslt:COL4_4R2_8C", "", CUBLASLT, MATRIX, "",
         "[..., c/32:stride={ld}, r/8, r%2, (c/4)%8, (r/2)%4, c%4]", I8,
         .checked = "cublasLt.h and FasterTransformer's source"),
     .parameters = {&ld}},
    {ROW("cublaslt:COL32_2R_4R4", "", CUBLASLT, MATRIX, "",
         "[..., c/32:stride={ld}, r/32, (r/2)%4, (r/8)%4, r%2, c%32]", I8,
         .checked = "cublasLt.h and FasterTransformer's source"),
     .parameters = {&ld}},
    {ROW("nvidia:SWIZZLE_128x4", "", CUBLASLT, MATRIX, "",
         "[..., r/128, c/4, r%32, (r/32)%4, c%4]", U8,
         .note = "The block scales of MXFP8 and NVFP4.", .checked = "torchao's source"),
     .parameters = {NULL}},

    {ROW("nvdla:FEATURE", "", "NVDLA", IMAGE, "NCHW",
         "[n, c/{atom}:pitch={surface_stride}, h:pitch={line_stride}, w, c%{atom}]", I8,
         .checked = "NVDLA's manual (smaller atoms are unverified)"),
     .parameters = {&atom, &line_stride, &surface_stride}},

    {ROW("rknn:NC1HWC2", "", "Rockchip RKNN", IMAGE, "NCHW",
         "[n, c/{c2}:stride={hw*c2}, h, w, c%{c2}]", I8,
         .note = "Take c2 and hw from the runtime's tensor attributes. RK3566 and RK3568 are "
                 "reported to use half the default: c2=8 for i8, and c2=4 for f16.",
         .checked = "rknn_model_zoo's source (each chip's c2 is unverified)"),
     .parameters = {&c2, &hw}},

    {ROW("ethos-u:NHCWB16", "ethosu:NHCWB16", "Arm Ethos-U", IMAGE, "NHWC",
         "[n, h:pitch={stride_y}, c/16:pitch={stride_c}, w:pitch={stride_x}, c%16]", I8,
         .checked = "Vela's source"),
     .parameters = {&stride_y, &stride_c, &stride_x}},

    {ROW("acl:OHWI", "acl:OHWIo{p} acl:OHWIo{p}i{q}", ACL, WEIGHTS, "OHWI", ACL_FORM, F32,
         .example = "acl:OHWIo8", .checked = "CoreTypes.h"),
     .parameters = {&interleave, &input_block}},
    {ROW("acl:OHWI_bf16", "acl:OHWIo{p}i{q}_bf16", ACL, WEIGHTS, "OHWI", ACL_FORM, BF16,
         .example = "acl:OHWIo8i4_bf16", .note = "As a destination it implies a cast to bf16.",
         .checked = "CoreTypes.h"),
     .parameters = {&interleave, &input_block}, .only_dtype = true},

    {ROW("mnn:NC4HW4", "mnn:NC4HW4_OLD", "Alibaba MNN", IMAGE, "NCHW", "[n, c/4, h, w, c%4]", F32,
         .note = "NC4HW4 as older versions store it.", .checked = "MNN's source"),
     .parameters = {NULL}},
    {ROW("mnn:C4NHW4", "mnn:NC4HW4_NEW", "Alibaba MNN", IMAGE, "NCHW",
         "[c/{pack}, n, h, w, c%{pack}]", F32,
         .note = "NC4HW4 as newer versions store it: the batch lies inside the channel block.",
         .checked = "MNN's source (each backend's pack is unverified)"),
     .parameters = {&pack}},

    NCNN_ROW("W", "[w/{elempack}, w%{elempack}]"),
    NCNN_ROW("HW", "[h/{elempack}, w, h%{elempack}]"),
    NCNN_ROW("CHW", "[c/{elempack}:align=16, h, w, c%{elempack}]"),
    NCNN_ROW("CDHW", "[c/{elempack}:align=16, d, h, w, c%{elempack}]"),

    {ROW("tenstorrent:TILE", "", "Tenstorrent", MATRIX, "",
         "[..., r/32, c/32, (r/16)%2, (c/16)%2, r%16, c%16]", BF16,
         .note = "A tile of 32x32 is stored as four faces of 16x16. A tile of fewer rows has two "
                 "faces side by side, each as high as the tile.",
         .checked = "tt-metal's report on layouts, and its table of face shapes"),
     .parameters = {&tile_height}, .spell = one_row_of_faces},
    {ROW("tenstorrent:TILE_TRANSPOSED", "", "Tenstorrent", MATRIX, "",
         "[..., r/32, c/32, (c/16)%2, (r/16)%2, c%16, r%16]", BF16,
         .checked = "tt-metal's report on layouts"),
     .parameters = {NULL}},

    {ROW("hexagon:CROUTON8", "", "Qualcomm Hexagon", IMAGE, "NHWC",
         "[n, h/8, w/8, c/32, h%8, w%8, c%32]", U8, .note = "For 8-bit types.",
         .checked = "TVM's source (QNN's use of it is unverified)"),
     .parameters = {NULL}},
    {ROW("hexagon:CROUTON16", "", "Qualcomm Hexagon", IMAGE, "NHWC",
         "[n, h/8, w/4, c/32, h%8, (w/2)%2, c%32, w%2]", F16, .note = "For 16-bit types.",
         .checked = "TVM's source (QNN's use of it is unverified)"),
     .parameters = {NULL}},
};
/* clang-format on */

const int rsd_preset_count = RSD_COUNT_OF(rsd_presets);
