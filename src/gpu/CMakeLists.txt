# The kernel writer and the launchers. Drivers are opened at run time, so none is needed here.
find_package(Threads REQUIRED)

add_library(restride_gpu_objects OBJECT
    launch/checks.c
    launch/cuda.c
    launch/device.c
    launch/from_host.c
    launch/kernel.c
    launch/libraries.c
    launch/nvrtc.c
    launch/opencl.c
    launch/opening.c
    launch/run.c
    launch/sharing.c
    launch/stream.c
    launch/uploads.c
    write/arrays.c
    write/banks.c
    write/code.c
    write/crop_taps.c
    write/dialect.c
    write/emit.c
    write/forms.c
    write/formulas.c
    write/launches.c
    write/list.c
    write/parameters.c
    write/pictures.c
    write/pixels.c
    write/places.c
    write/program.c
    write/ranges.c
    write/records.c
    write/request.c
    write/resampling.c
    write/route.c
    write/stages.c
    write/tap_rules.c
    write/taps.c
    write/tile_code.c
    write/tiling.c
    write/trace.c
    write/units.c
    write/walks.c
    ../os/libraries_${os_family}.c)
if(NOT RESTRIDE_THREADS)
    target_sources(restride_gpu_objects PRIVATE ../os/threads_${os_family}.c)
endif()
target_include_directories(restride_gpu_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ..)
target_compile_definitions(restride_gpu_objects PRIVATE
    $<$<BOOL:${SKBUILD}>:RESTRIDE_HIDDEN>)
set_target_properties(restride_gpu_objects PROPERTIES C_VISIBILITY_PRESET hidden)

add_library(restride_gpu SHARED $<TARGET_OBJECTS:restride_gpu_objects>)
add_library(restride_gpu_static STATIC $<TARGET_OBJECTS:restride_gpu_objects>)
add_library(restride::gpu ALIAS restride_gpu)
add_library(restride::gpu_static ALIAS restride_gpu_static)

# The shared library calls the core's for whatever RSD_FOR_GPU marks.
target_sources(restride_gpu PRIVATE $<TARGET_OBJECTS:restride_helpers>)
restride_export(restride_gpu ${gpu_headers})
target_link_libraries(restride_gpu PUBLIC restride)
target_link_libraries(restride_gpu_static PUBLIC restride_static)
foreach(library restride_gpu restride_gpu_static)
    target_link_libraries(${library} PRIVATE m ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
    set_target_properties(${library} PROPERTIES
        OUTPUT_NAME restride-gpu
        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
set_target_properties(restride_gpu PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME gpu INSTALL_RPATH ${own_folder})
set_target_properties(restride_gpu_static PROPERTIES EXPORT_NAME gpu_static)

if(RESTRIDE_INSTALL)
    install(TARGETS restride_gpu restride_gpu_static EXPORT restride)
endif()
