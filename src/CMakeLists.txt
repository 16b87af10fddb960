# The core: one set of objects, linked as a shared and as a static library.
include(GNUInstallDirs)

set(neon_sources
    kernels/arm/neon.c
    kernels/arm/neon_codecs.c
    kernels/arm/neon_elements.c
    kernels/arm/neon_pictures.c)

set(portable_sources
    kernels/portable/codecs.c
    kernels/portable/elements.c
    kernels/portable/pictures.c
    kernels/portable/portable.c)

set(kernel_sources
    kernels/x86/lane.c
    kernels/x86/avx2.c
    kernels/x86/avx2_codecs.c
    kernels/x86/avx2_elements.c
    kernels/x86/avx2_pictures.c
    kernels/x86/avx512.c
    kernels/x86/avx512_codecs.c
    kernels/x86/avx512_elements.c
    kernels/x86/avx512_pictures.c
    ${neon_sources})

# A plan uses these seldom, or only for work that takes far longer than they do.
set(cold_sources
    index/ranges.c
    layout/catalogue.c
    layout/dialects.c
    layout/equivalents.c
    layout/missing_shape.c
    layout/pixels.c
    layout/queries.c
    layout/recurrent.c
    layout/reinterpret.c
    layout/translate.c
    layout/warnings.c
    job/audit.c
    job/carry.c
    job/concat.c
    job/graph.c
    job/halves.c
    job/picture_map.c
    job/pictures/fitting.c
    job/pictures/frame.c
    job/pictures/methods.c
    job/pictures/resize.c
    job/pictures/samples.c
    job/recoder.c
    job/steps/coding.c
    job/steps/einops.c
    job/steps/padding.c
    job/steps/repeating.c
    job/steps/space.c
    job/take.c
    schedule/bands.c
    schedule/bundles.c
    schedule/company.c
    schedule/joint.c
    schedule/passes.c
    schedule/phases.c
    schedule/strips.c
    schedule/takes.c
    api/describe.c
    api/graph.c
    api/fingerprint.c
    api/pictures.c
    api/quantizing.c
    api/stream.c
    api/whole_stream.c)

set(planner_sources
    ${cold_sources}
    index/boxes.c
    index/chain.c
    index/cuts.c
    index/indirection.c
    index/joined_axes.c
    index/loops.c
    index/overlap.c
    index/trace.c
    layout/axes.c
    layout/bind.c
    layout/form.c
    layout/lower.c
    layout/notation.c
    layout/placement.c
    layout/presets.c
    layout/settle.c
    layout/spec.c
    job/arrays.c
    job/compose.c
    job/findings.c
    job/flow.c
    job/groups.c
    job/indices.c
    job/interim.c
    job/operands.c
    job/parameters.c
    job/pictures/filter.c
    job/prototype.c
    job/reach.c
    job/scalars.c
    job/seal.c
    job/stages.c
    job/steps.c
    job/steps/axis_lists.c
    job/steps/reordering.c
    job/steps/selecting.c
    job/steps/values.c
    schedule/conversion.c
    schedule/extents.c
    schedule/fuse.c
    schedule/machine/tuning.c
    schedule/moves/copy.c
    schedule/moves/detour.c
    schedule/moves/choose.c
    schedule/moves/shuffle.c
    schedule/moves/spans.c
    schedule/moves/spread.c
    schedule/moves/transpose.c
    schedule/moves/weave.c
    schedule/nibbles.c
    schedule/pairs.c
    schedule/pipeline.c
    schedule/prefetch.c
    schedule/schedule.c
    schedule/scratch.c
    schedule/shifted.c
    schedule/stores.c
    schedule/tiling.c
    schedule/tiny.c
    schedule/traits.c
    api/checks.c
    api/layout.c
    api/one_shot.c
    api/overlaps.c
    api/plan.c
    api/run.c
    api/run_buffers.c
    api/step_table.c
    api/steps.c
    api/template.c
    api/window.c)

add_library(restride_objects OBJECT
    base/allocator.c
    base/arena.c
    base/context.c
    base/dtype.c
    base/error.c
    base/library.c
    base/sized.c
    base/text.c
    run/audit.c
    run/bands.c
    run/bundle.c
    run/conversion.c
    run/execute.c
    run/gather.c
    run/recoding/blocks.c
    run/recoding/measuring.c
    run/recoding/widening.c
    run/recoding/strips.c
    run/recoding/values.c
    run/resample.c
    run/stream/input.c
    run/stream/passes.c
    run/stream/stream.c
    run/stream/windows.c
    run/team.c
    run/tile.c
    kernels/routine.c
    os/processor.c
    ${os_topology}
    kernels/codecs/codecs.c
    kernels/codecs/multiples.c
    kernels/dispatch.c
    kernels/pictures.c
    ${portable_sources}
    ${planner_sources}
    ${kernel_sources})
target_include_directories(restride_objects PUBLIC ${PROJECT_SOURCE_DIR}/include .)
set_target_properties(restride_objects PROPERTIES C_VISIBILITY_PRESET hidden)

# A new kind of step, primitive or op must not fall into a default.
target_compile_options(restride_objects PRIVATE -Wswitch-enum)

# A host project's -ffast-math, a fused multiply-add or the x87's wide registers would change the
# bits. The element kernels count on the vectorizer, which has to be free to compute both sides of
# a choice.
target_compile_options(restride_objects PRIVATE
    -ffp-contract=off -fno-fast-math -fno-trapping-math -fno-math-errno)
if(CMAKE_SIZEOF_VOID_P EQUAL 4 AND CMAKE_SYSTEM_PROCESSOR MATCHES "86|AMD64|amd64")
    target_compile_options(restride_objects PRIVATE -msse2 -mfpmath=sse)
endif()

# The kernels and the loops around them get -O3. Elsewhere it would add 50 KB to a program, and make
# planning only 3% faster.
target_compile_options(restride_objects PRIVATE $<$<CONFIG:Release>:-O2>)
set_source_files_properties(${kernel_sources} run/execute.c run/tile.c run/recoding/widening.c
                            PROPERTIES COMPILE_OPTIONS
                            $<$<NOT:$<CONFIG:Debug>>:-O3>)
set_source_files_properties(${portable_sources} PROPERTIES COMPILE_OPTIONS
                            "$<$<NOT:$<CONFIG:Debug>>:-O2;-ftree-vectorize>")

# Nothing unwinds through a kernel, and their tables for it would add 40 KB to a program. With -g, a
# debugger still gets its own.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    set_property(SOURCE ${kernel_sources} ${portable_sources} APPEND PROPERTY COMPILE_OPTIONS
                 $<$<CONFIG:Release>:-fno-asynchronous-unwind-tables>)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/arm32.cmake)

# GCC clears or copies a struct of a hundred bytes with `rep`, which takes as long to start as a
# tenth of a small plan takes to make.
check_c_compiler_flag(-mstringop-strategy=libcall RESTRIDE_HAS_STRINGOP_STRATEGY)
if(RESTRIDE_HAS_STRINGOP_STRATEGY)
    target_compile_options(restride_objects PRIVATE -mstringop-strategy=libcall)
endif()

# The planner has no long loops, so padding its code to aligned places would only add 15 KB.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set_property(SOURCE ${planner_sources} APPEND PROPERTY COMPILE_OPTIONS
                 -fno-align-functions -fno-align-jumps -fno-align-loops)
endif()
set_property(SOURCE ${cold_sources} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-Os>)

# A few conversions have no vector instruction. On Zen 3 their loops take twice as long if they
# happen to lie across two cache lines.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    set_property(SOURCE kernels/x86/avx2_elements.c APPEND PROPERTY COMPILE_OPTIONS
                 -falign-loops=32)
endif()
if(RESTRIDE_SIMDE)
    target_compile_definitions(restride_objects PRIVATE RSD_SIMDE)
    set_property(SOURCE kernels/x86/avx512.c kernels/x86/avx512_codecs.c
                 kernels/x86/avx512_elements.c kernels/x86/avx512_pictures.c APPEND PROPERTY
                 COMPILE_OPTIONS -mavx2 -mf16c -Wno-psabi -DRSD_ROLLED)
endif()
if(RESTRIDE_FUZZ)
    set_source_files_properties(base/arena.c PROPERTIES COMPILE_DEFINITIONS RSD_PIECES_APART)
endif()
if(SKBUILD)
    target_compile_definitions(restride_objects PRIVATE RESTRIDE_HIDDEN)
endif()

set(system_libraries m)
set(pc_private_libraries -lm)
if(NOT RESTRIDE_HAS_INLINE_ATOMICS)
    list(APPEND system_libraries atomic)
    string(APPEND pc_private_libraries " -latomic")
endif()
if(RESTRIDE_THREADS)
    target_sources(restride_objects PRIVATE ${os_cores} os/threads_${os_family}.c run/pool.c)
else()
    target_sources(restride_objects PRIVATE run/no_pool.c)
endif()
if(RESTRIDE_THREADS AND NOT WIN32)
    find_package(Threads REQUIRED)
    target_link_libraries(restride_objects PRIVATE Threads::Threads)
    list(APPEND system_libraries ${CMAKE_THREAD_LIBS_INIT})
    string(APPEND pc_private_libraries " -pthread")
endif()

add_library(restride SHARED $<TARGET_OBJECTS:restride_objects>)
add_library(restride_static STATIC $<TARGET_OBJECTS:restride_objects>)
add_library(restride::restride ALIAS restride)
add_library(restride::static ALIAS restride_static)
foreach(library restride restride_static)
    target_include_directories(${library} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(${library} PRIVATE ${system_libraries})
    set_target_properties(${library} PROPERTIES
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
set_target_properties(restride PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
if(WIN32 OR APPLE)
    get_target_property(core_sources restride_objects SOURCES)
    restride_export(restride ${core_headers} ${core_sources})
else()
    configure_file(private.map.in private.map @ONLY)
    target_link_options(restride PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/private.map)
endif()
set_target_properties(restride_static PROPERTIES OUTPUT_NAME restride EXPORT_NAME static)

# The other shared libraries take hidden copies of these, which know no plan and keep no state.
add_library(restride_helpers OBJECT EXCLUDE_FROM_ALL
    base/arena.c
    base/context.c
    base/dtype.c
    base/error.c
    base/sized.c
    base/text.c
    $<$<BOOL:${RESTRIDE_THREADS}>:os/threads_${os_family}.c>)
target_include_directories(restride_helpers PRIVATE ${PROJECT_SOURCE_DIR}/include .)
target_compile_definitions(restride_helpers PRIVATE RESTRIDE_HIDDEN)
set_target_properties(restride_helpers PROPERTIES C_VISIBILITY_PRESET hidden)

if(RESTRIDE_INSTALL)
    include(CMakePackageConfigHelpers)
    set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/restride)
    install(TARGETS restride restride_static EXPORT restride)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/restride TYPE INCLUDE)
    install(EXPORT restride NAMESPACE restride:: FILE restride-config.cmake
            DESTINATION ${package_folder})
    write_basic_package_version_file(restride-config-version.cmake COMPATIBILITY AnyNewerVersion)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/restride-config-version.cmake
            DESTINATION ${package_folder})

    file(RELATIVE_PATH pc_to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
         ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(restride.pc.in restride.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/restride.pc
            DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
