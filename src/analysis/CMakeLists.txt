# Statistics, compare and detect for single tensors. These are part of librestride-files, or of a
# Python extension that is built without that.
add_library(restride_analysis OBJECT
    api/arguments.c
    api/call.c
    api/results.c
    api/tensors.c
    canvas.c
    compare.c
    detect/channels.c
    detect/describe.c
    detect/detect.c
    detect/evidence.c
    detect/finalists.c
    detect/fit.c
    detect/judge.c
    detect/listing.c
    detect/order.c
    detect/pairs.c
    detect/reference.c
    detect/screen.c
    detect/search_names.c
    detect/search_orders.c
    draw.c
    fast_path.c
    frame.c
    heat.c
    pattern.c
    picture_axes.c
    precision.c
    progress.c
    statistics.c
    text.c
    tiles.c
)
target_include_directories(restride_analysis PRIVATE ${PROJECT_SOURCE_DIR}/include ..)
target_compile_definitions(restride_analysis PRIVATE $<$<BOOL:${SKBUILD}>:RESTRIDE_HIDDEN>)
set_target_properties(restride_analysis PROPERTIES C_VISIBILITY_PRESET hidden)
if(missing_for_files)
    target_sources(restride_analysis PRIVATE ../base/heap.c)
    target_compile_definitions(restride_analysis PRIVATE RSA_WITHOUT_FILES)
endif()
