/*
 * The part of OpenCL 1.2 that is used, restated so that the build needs no headers.
 * tests/gpu/vendor_opencl.c holds every line against Khronos's.
 */
#ifndef RSG_LAUNCH_OPENCL_API_H
#define RSG_LAUNCH_OPENCL_API_H

#include "gpu/launch/libraries.h"

typedef struct _cl_platform_id *rsg_cl_platform;
typedef struct _cl_device_id *rsg_cl_device;
typedef struct _cl_context *rsg_cl_context;
typedef struct _cl_command_queue *rsg_cl_queue;
typedef struct _cl_mem *rsg_cl_memory;
typedef struct _cl_program *rsg_cl_program;
typedef struct _cl_kernel *rsg_cl_kernel;
typedef struct _cl_event *rsg_cl_event;

#define RSG_OPENCL_CONSTANTS(X)                                                                    \
    X(CL_MEM_OBJECT_ALLOCATION_FAILURE, -4)                                                        \
    X(CL_OUT_OF_RESOURCES, -5)                                                                     \
    X(CL_OUT_OF_HOST_MEMORY, -6)                                                                   \
    X(CL_INVALID_CONTEXT, -34)                                                                     \
    X(CL_INVALID_COMMAND_QUEUE, -36)                                                               \
    X(CL_INVALID_MEM_OBJECT, -38)                                                                  \
    X(CL_INVALID_WORK_GROUP_SIZE, -54)                                                             \
    X(CL_INVALID_BUFFER_SIZE, -61)                                                                 \
    X(CL_DEVICE_TYPE_CPU, 2)                                                                       \
    X(CL_DEVICE_TYPE_GPU, 4)                                                                       \
    X(CL_DEVICE_TYPE_ACCELERATOR, 8)                                                               \
    X(CL_DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)                                                       \
    X(CL_DEVICE_SINGLE_FP_CONFIG, 0x101B)                                                          \
    X(CL_DEVICE_ENDIAN_LITTLE, 0x1026)                                                             \
    X(CL_DEVICE_VERSION, 0x102F)                                                                   \
    X(CL_DEVICE_NAME, 0x102B)                                                                      \
    X(CL_DEVICE_PLATFORM, 0x1031)                                                                  \
    X(CL_DEVICE_DOUBLE_FP_CONFIG, 0x1032)                                                          \
    X(CL_FP_DENORM, 1)                                                                             \
    X(CL_FP_INF_NAN, 2)                                                                            \
    X(CL_FP_ROUND_TO_NEAREST, 4)                                                                   \
    X(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 0x80)                                                   \
    X(CL_CONTEXT_PLATFORM, 0x1084)                                                                 \
    X(CL_QUEUE_CONTEXT, 0x1090)                                                                    \
    X(CL_QUEUE_DEVICE, 0x1091)                                                                     \
    X(CL_MEM_READ_WRITE, 1)                                                                        \
    X(CL_MEM_SIZE, 0x1102)                                                                         \
    X(CL_MEM_HOST_PTR, 0x1103)                                                                     \
    X(CL_MEM_ASSOCIATED_MEMOBJECT, 0x1107)                                                         \
    X(CL_MEM_OFFSET, 0x1108)                                                                       \
    X(CL_PROGRAM_BUILD_LOG, 0x1183)

enum {
#define RSG_CONSTANT(name, value) RSG_##name = (value),
    RSG_OPENCL_CONSTANTS(RSG_CONSTANT)
#undef RSG_CONSTANT
};

/* clang-format off */
#define RSG_OPENCL_FUNCTIONS(X) \
    X(int32_t, clGetPlatformIDs, (uint32_t, rsg_cl_platform *, uint32_t *)) \
    X(int32_t, clGetDeviceIDs, (rsg_cl_platform, uint64_t, uint32_t, rsg_cl_device *, uint32_t *)) \
    X(int32_t, clGetDeviceInfo, (rsg_cl_device, uint32_t, size_t, void *, size_t *)) \
    X(rsg_cl_context, clCreateContext, \
      (const intptr_t *, uint32_t, const rsg_cl_device *, \
       void (*)(const char *, const void *, size_t, void *), void *, int32_t *)) \
    X(int32_t, clRetainContext, (rsg_cl_context)) \
    X(int32_t, clReleaseContext, (rsg_cl_context)) \
    X(rsg_cl_queue, clCreateCommandQueue, (rsg_cl_context, rsg_cl_device, uint64_t, int32_t *)) \
    X(int32_t, clGetCommandQueueInfo, (rsg_cl_queue, uint32_t, size_t, void *, size_t *)) \
    X(int32_t, clRetainCommandQueue, (rsg_cl_queue)) \
    X(int32_t, clReleaseCommandQueue, (rsg_cl_queue)) \
    X(rsg_cl_memory, clCreateBuffer, (rsg_cl_context, uint64_t, size_t, void *, int32_t *)) \
    X(int32_t, clGetMemObjectInfo, (rsg_cl_memory, uint32_t, size_t, void *, size_t *)) \
    X(int32_t, clReleaseMemObject, (rsg_cl_memory)) \
    X(rsg_cl_program, clCreateProgramWithSource, \
      (rsg_cl_context, uint32_t, const char **, const size_t *, int32_t *)) \
    X(int32_t, clBuildProgram, (rsg_cl_program, uint32_t, const rsg_cl_device *, const char *, \
                                void (*)(rsg_cl_program, void *), void *)) \
    X(int32_t, clGetProgramBuildInfo, \
      (rsg_cl_program, rsg_cl_device, uint32_t, size_t, void *, size_t *)) \
    X(int32_t, clReleaseProgram, (rsg_cl_program)) \
    X(rsg_cl_kernel, clCreateKernel, (rsg_cl_program, const char *, int32_t *)) \
    X(int32_t, clSetKernelArg, (rsg_cl_kernel, uint32_t, size_t, const void *)) \
    X(int32_t, clReleaseKernel, (rsg_cl_kernel)) \
    X(int32_t, clEnqueueNDRangeKernel, \
      (rsg_cl_queue, rsg_cl_kernel, uint32_t, const size_t *, const size_t *, const size_t *, \
       uint32_t, const rsg_cl_event *, rsg_cl_event *)) \
    X(int32_t, clEnqueueWriteBuffer, (rsg_cl_queue, rsg_cl_memory, uint32_t, size_t, size_t, \
                                      const void *, uint32_t, const rsg_cl_event *, rsg_cl_event *)) \
    X(int32_t, clEnqueueReadBuffer, (rsg_cl_queue, rsg_cl_memory, uint32_t, size_t, size_t, void *, \
                                     uint32_t, const rsg_cl_event *, rsg_cl_event *)) \
    X(int32_t, clFinish, (rsg_cl_queue))
/* clang-format on */

#endif
