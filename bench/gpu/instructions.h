/* Counts the instructions of a plan's CUDA kernel, as NVRTC compiles it. It needs no GPU. */
#ifndef BENCH_GPU_INSTRUCTIONS_H
#define BENCH_GPU_INSTRUCTIONS_H

#include <restride/gpu.h>

/* Put before a kernel's text, this leaves the integer form of every cast. */
#define WITHOUT_CVT "#undef __CUDA_ARCH__\n"

/* Opens NVRTC for sm_90, the only architecture whose code is understood here. */
restride_status open_counter(restride_error *error);

/*
 * The instructions of all threads, for each element that the destination stores. A thread is taken
 * to run all of its box's code, both arms of each branch too, but no subroutine: the only one is
 * for divisions of extreme values. `prefix` goes before the kernel's text. The result is 0 for a
 * kernel that does not work in tiles.
 */
double instructions_an_element(const restride_plan *plan, const char *prefix);

#endif
