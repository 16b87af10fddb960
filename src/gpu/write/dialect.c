#include "gpu/write/dialect.h"

static const rsg_dialect cuda = {
    .name = "CUDA",
    .basics = "typedef unsigned char u8;\n"
              "typedef unsigned short u16;\n"
              "typedef unsigned int u32;\n"
              "typedef unsigned long long u64;\n"
              "typedef signed char i8;\n"
              "typedef short i16;\n"
              "typedef int i32;\n"
              "typedef long long i64;\n"
              "typedef float f32;\n"
              "#define FUNCTION __device__ __forceinline__\n"
              "FUNCTION f32 f32_of(u32 bits) { return __uint_as_float(bits); }\n"
              "FUNCTION u32 bits_of_f32(f32 x) { return __float_as_uint(x); }",
    .doubles = "typedef double f64;\n"
               "FUNCTION f64 f64_of(u64 bits) { return __longlong_as_double((i64)bits); }\n"
               "FUNCTION u64 bits_of_f64(f64 x) { return (u64)__double_as_longlong(x); }",
    .operations =
        "FUNCTION f32 plus(f32 a, f32 b) { return __fadd_rn(a, b); }\n"
        "FUNCTION f32 minus(f32 a, f32 b) { return __fsub_rn(a, b); }\n"
        "FUNCTION f32 times(f32 a, f32 b) { return __fmul_rn(a, b); }\n"
        "FUNCTION f32 over(f32 a, f32 b) { return __fdiv_rn(a, b); }\n"
        "FUNCTION f32 nearest_whole(f32 x) { return rintf(x); }\n"
        "FUNCTION i32 truncated(f32 x) { return __float2int_rz(x); } /* saturates; NaN gives 0 */",
    .kernel = "extern \"C\" __global__ void __launch_bounds__(256)",
    .global = "",
    .local = "",
    .shared = "__shared__ ",
    .constant = "static __device__ const ",
    .unaliased = "__restrict__ ",
    .block = "blockIdx.x",
    .thread = "threadIdx.x",
    .barrier = "__syncthreads();",
    .atomic_and = "atomicAnd",
    .atomic_or = "atomicOr",
    .trap = "__trap();",
};

static const rsg_dialect opencl = {
    .name = "OpenCL",
    .basics = "#pragma OPENCL FP_CONTRACT OFF\n"
              "typedef uchar u8;\n"
              "typedef ushort u16;\n"
              "typedef uint u32;\n"
              "typedef ulong u64;\n"
              "typedef char i8;\n"
              "typedef short i16;\n"
              "typedef int i32;\n"
              "typedef long i64;\n"
              "typedef float f32;\n"
              "#define FUNCTION static inline\n"
              "FUNCTION f32 f32_of(u32 bits) { return as_float(bits); }\n"
              "FUNCTION u32 bits_of_f32(f32 x) { return as_uint(x); }",
    .doubles = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
               "typedef double f64;\n"
               "FUNCTION f64 f64_of(u64 bits) { return as_double(bits); }\n"
               "FUNCTION u64 bits_of_f64(f64 x) { return as_ulong(x); }",
    .operations = "FUNCTION f32 plus(f32 a, f32 b) { return a + b; }\n"
                  "FUNCTION f32 minus(f32 a, f32 b) { return a - b; }\n"
                  "FUNCTION f32 times(f32 a, f32 b) { return a * b; }\n"
                  "FUNCTION f32 over(f32 a, f32 b) { return a / b; }\n"
                  "FUNCTION f32 nearest_whole(f32 x) { return rint(x); }\n"
                  "FUNCTION i32 truncated(f32 x) { return convert_int_sat(x); } /* NaN gives 0 */",
    .kernel = "__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void",
    .global = "__global ",
    .local = "__local ",
    .shared = "__local ",
    .constant = "__constant ",
    .unaliased = "restrict ",
    .block = "get_group_id(0)",
    .thread = "get_local_id(0)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE);",
    .atomic_and = "atomic_and",
    .atomic_or = "atomic_or",
    .trap = "",
};

const rsg_dialect *rsg_dialect_of(restride_gpu_target target)
{
    return target == RESTRIDE_GPU_CUDA ? &cuda : &opencl;
}
