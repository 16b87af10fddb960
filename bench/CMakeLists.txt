find_package(Threads REQUIRED)

# Shared by the program and by the comparison with other libraries, so both use one yardstick.
add_library(bench_timers OBJECT latency.c support.c yardstick.c)
target_compile_definitions(bench_timers PUBLIC _DEFAULT_SOURCE)
target_link_libraries(bench_timers PUBLIC restride::static Threads::Threads m)

add_executable(restride-bench
    board.c cases.c check.c concat.c heap.c job.c main.c measure.c options.c presets.c report.c
    scores.c suite.c system.c tune.c values.c
    race/contender.c race/heat.c race/race.c race/with_hptt.c race/with_xnnpack.c)
# Only the internal headers offer the machine that plans are made for, which tuning changes.
target_include_directories(restride-bench PRIVATE . ../src)
target_link_libraries(restride-bench PRIVATE bench_timers ${CMAKE_DL_LIBS})
set_target_properties(restride-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(restride-bench-timers MODULE blocking.c)
target_link_libraries(restride-bench-timers PRIVATE bench_timers)

# Linked statically, so that every address in its trace is one of the file.
add_executable(restride-traced EXCLUDE_FROM_ALL job.c model/traced.c)
target_include_directories(restride-traced PRIVATE .)
target_link_libraries(restride-traced PRIVATE bench_timers -static)
