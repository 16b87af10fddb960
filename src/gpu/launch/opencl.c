/* OpenCL, through its loader. */
#include "gpu/launch/device.h"
#include "gpu/launch/opencl_api.h"
#include "os/libraries.h"

#include <stdio.h>

enum {
    MOST_LISTED = 64 /* platforms, and devices of one */
};

typedef struct opencl {
    struct {
        RSG_OPENCL_FUNCTIONS(RSG_MEMBER)
    } call;
    rsg_cl_device device;
    rsg_cl_context context;
    rsg_cl_queue callers_queue;
    bool is_pocl;
} opencl;

/* A cl_kernel holds its arguments from the first clSetKernelArg to the launch. */
static rsd_mutex arguments_lock = RSD_MUTEX;

static restride_status check(const char *function, int32_t result, restride_error *error)
{
#define NAME_IF_ERROR(name, value) (value) < 0 && result == (value) ? #name " ":
    const char *name = RSG_OPENCL_CONSTANTS(NAME_IF_ERROR) "";
#undef NAME_IF_ERROR
    if (result == 0)
        return RESTRIDE_OK;
    bool is_memory = result == RSG_CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                     result == RSG_CL_OUT_OF_HOST_MEMORY || result == RSG_CL_INVALID_BUFFER_SIZE;
    return rsd_error(error, is_memory ? RESTRIDE_ERROR_MEMORY : RESTRIDE_ERROR_DEVICE,
                     "OpenCL: %s%s(error %d from %s)", is_memory ? "out of memory: " : "",
                     *name || is_memory ? name : "a call failed ", result, function);
}

#define CALL(cl, error, function, ...) check(#function, (cl)->call.function(__VA_ARGS__), error)

static restride_status find_device(opencl *cl, int index, restride_error *error)
{
    static const uint64_t types[] = {RSG_CL_DEVICE_TYPE_GPU, RSG_CL_DEVICE_TYPE_ACCELERATOR,
                                     RSG_CL_DEVICE_TYPE_CPU};
    rsg_cl_platform platforms[MOST_LISTED];
    uint32_t platform_count = 0;
    int found = 0;
    if (cl->call.clGetPlatformIDs(MOST_LISTED, platforms, &platform_count) != 0)
        platform_count = 0;
    for (int type = 0; type < RSD_COUNT_OF(types); type++) {
        for (int i = 0; i < rsd_min(platform_count, MOST_LISTED); i++) {
            rsg_cl_device devices[MOST_LISTED];
            uint32_t count = 0;
            if (cl->call.clGetDeviceIDs(platforms[i], types[type], MOST_LISTED, devices, &count) !=
                0)
                continue;
            if (index - found < rsd_min(count, MOST_LISTED)) {
                cl->device = devices[index - found];
                return RESTRIDE_OK;
            }
            found += (int)rsd_min(count, MOST_LISTED);
        }
    }
    return rsd_error(error, RESTRIDE_ERROR_DEVICE, "there is no OpenCL device %d: found %d%s",
                     index, found, platform_count == 0 ? ", since no driver is installed" : "");
}

static restride_status create_context(opencl *cl, int index, restride_error *error)
{
    intptr_t properties[] = {RSG_CL_CONTEXT_PLATFORM, 0, 0};
    restride_status status = find_device(cl, index, error);
    if (status == RESTRIDE_OK)
        status = CALL(cl, error, clGetDeviceInfo, cl->device, RSG_CL_DEVICE_PLATFORM,
                      sizeof properties[1], &properties[1], NULL);
    if (status != RESTRIDE_OK)
        return status;
    int32_t result = 0;
    cl->context = cl->call.clCreateContext(properties, 1, &cl->device, NULL, NULL, &result);
    return check("clCreateContext", result, error);
}

static restride_status adopt_queue(opencl *cl, rsg_cl_queue queue, restride_error *error)
{
    rsg_cl_context context = NULL;
    restride_status status = CALL(cl, error, clGetCommandQueueInfo, queue, RSG_CL_QUEUE_CONTEXT,
                                  sizeof(void *), &context, NULL);
    if (status == RESTRIDE_OK)
        status = CALL(cl, error, clGetCommandQueueInfo, queue, RSG_CL_QUEUE_DEVICE, sizeof(void *),
                      &cl->device, NULL);
    if (status != RESTRIDE_OK)
        return status;
    cl->call.clRetainContext(cl->context = context);
    cl->call.clRetainCommandQueue(cl->callers_queue = queue);
    return RESTRIDE_OK;
}

/* A number of up to 64 bits, on a little-endian host; 0 where the device does not know it. */
static uint64_t property(const opencl *cl, uint32_t name)
{
    uint64_t value = 0;
    return cl->call.clGetDeviceInfo(cl->device, name, sizeof value, &value, NULL) == 0 ? value : 0;
}

static bool is_pocl(const opencl *cl)
{
    char version[512] = "";
    (void)cl->call.clGetDeviceInfo(cl->device, RSG_CL_DEVICE_VERSION, sizeof version - 1, version,
                                   NULL);
    return strstr(version, "PoCL") || strstr(version, "pocl");
}

static restride_status survey_device(restride_gpu *gpu, restride_error *error)
{
    const opencl *cl = gpu->state;
    static const char unnamed[] = "the OpenCL device";
    const uint64_t basics = RSG_CL_FP_INF_NAN | RSG_CL_FP_ROUND_TO_NEAREST;
    uint64_t single = property(cl, RSG_CL_DEVICE_SINGLE_FP_CONFIG);
    if (cl->call.clGetDeviceInfo(cl->device, RSG_CL_DEVICE_NAME, sizeof gpu->name - 1, gpu->name,
                                 NULL) != 0)
        memcpy(gpu->name, unnamed, sizeof unnamed);
    gpu->abilities = (property(cl, RSG_CL_DEVICE_DOUBLE_FP_CONFIG) != 0 ? RSG_NEEDS_F64 : 0) |
                     (single & RSG_CL_FP_DENORM ? RSG_NEEDS_SUBNORMALS : 0) |
                     (single & RSG_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? RSG_NEEDS_DIVISION : 0);
    const char *missing = !property(cl, RSG_CL_DEVICE_ENDIAN_LITTLE) ? "little-endian memory"
                          : (single & basics) != basics ? "infinities or rounding to nearest"
                          : property(cl, RSG_CL_DEVICE_MAX_WORK_GROUP_SIZE) < RSG_THREADS
                              ? "work-groups of 256"
                              : NULL;
    return missing ? rsd_error(error, RESTRIDE_ERROR_DEVICE, "%s lacks %s, which the kernels need",
                               gpu->name, missing)
                   : RESTRIDE_OK;
}

static restride_status open_device(restride_gpu *gpu, const restride_gpu_options *options,
                                   restride_error *error)
{
    static const char *const symbols[] = {RSG_OPENCL_FUNCTIONS(RSG_SYMBOL) NULL};
    static const rsg_library library = {"the OpenCL loader", "RESTRIDE_OPENCL", rsd_opencl_files,
                                        symbols};
    opencl *cl = gpu->state;
    restride_status status = rsg_open_library(&library, &cl->call, error);
    if (status == RESTRIDE_OK)
        status = options->native ? adopt_queue(cl, options->native, error)
                                 : create_context(cl, options->index, error);
    if (status == RESTRIDE_OK)
        status = survey_device(gpu, error);
    if (status != RESTRIDE_OK)
        return status;
    cl->is_pocl = is_pocl(cl);
    int32_t result = 0;
    gpu->own_queue = cl->call.clCreateCommandQueue(cl->context, cl->device, 0, &result);
    return check("clCreateCommandQueue", result, error);
}

static void close_device(restride_gpu *gpu)
{
    const opencl *cl = gpu->state;
    if (gpu->own_queue)
        cl->call.clReleaseCommandQueue(gpu->own_queue);
    if (cl->callers_queue)
        cl->call.clReleaseCommandQueue(cl->callers_queue);
    if (cl->context)
        cl->call.clReleaseContext(cl->context);
}

static restride_status enter(restride_gpu *gpu, restride_error *error)
{
    (void)gpu;
    (void)error;
    return RESTRIDE_OK;
}

/* There is no current context. */
static void do_nothing(restride_gpu *gpu)
{
    (void)gpu;
}

static restride_status report_build(const opencl *cl, rsg_cl_program code, int32_t result,
                                    restride_error *error)
{
    rsd_arena arena = {0};
    size_t size = 0;
    cl->call.clGetProgramBuildInfo(code, cl->device, RSG_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = size > 0 ? rsd_arena_take(&arena, size) : NULL;
    bool has_log = log && cl->call.clGetProgramBuildInfo(code, cl->device, RSG_CL_PROGRAM_BUILD_LOG,
                                                         size, log, NULL) == 0;
    rsd_error(error, RESTRIDE_ERROR_DEVICE, "OpenCL could not compile the kernel (error %d): %s",
              result, has_log ? log : "there is no log");
    rsd_arena_release(arena);
    return RESTRIDE_ERROR_DEVICE;
}

static restride_status compile(restride_gpu *gpu, const rsg_program *program, rsg_module *module,
                               restride_error *error)
{
    const opencl *cl = gpu->state;
    const char *text = program->text;
    int32_t result = 0;
    module->code = cl->call.clCreateProgramWithSource(cl->context, 1, &text, NULL, &result);
    if (result != 0)
        return check("clCreateProgramWithSource", result, error);
    /* With its optimizer, PoCL 3.1 gets the first work-item of about one kernel in 50 wrong. */
    char options[128];
    (void)snprintf(options, sizeof options, "%s%s", rsg_opencl_options(program),
                   cl->is_pocl ? " -cl-opt-disable" : "");
    result = cl->call.clBuildProgram(module->code, 1, &cl->device, options, NULL, NULL);
    if (result != 0)
        return report_build(cl, module->code, result, error);
    module->function = cl->call.clCreateKernel(module->code, program->name, &result);
    return check("clCreateKernel", result, error);
}

static void unload(restride_gpu *gpu, rsg_module *module)
{
    const opencl *cl = gpu->state;
    if (module->function)
        cl->call.clReleaseKernel(module->function);
    if (module->code)
        cl->call.clReleaseProgram(module->code);
}

static restride_status allocate(restride_gpu *gpu, size_t size, void **buffer,
                                restride_error *error)
{
    const opencl *cl = gpu->state;
    int32_t result = 0;
    *buffer = cl->call.clCreateBuffer(cl->context, RSG_CL_MEM_READ_WRITE, size, NULL, &result);
    return check("clCreateBuffer", result, error);
}

static void release(restride_gpu *gpu, void *buffer)
{
    const opencl *cl = gpu->state;
    cl->call.clReleaseMemObject(buffer);
}

static rsg_cl_queue queue_of(const restride_gpu *gpu, void *given)
{
    const opencl *cl = gpu->state;
    return given ? given : cl->callers_queue ? cl->callers_queue : gpu->own_queue;
}

static restride_status wait_for(restride_gpu *gpu, void *queue, restride_error *error)
{
    const opencl *cl = gpu->state;
    return CALL(cl, error, clFinish, queue_of(gpu, queue));
}

/* A blocking write has only taken the data, and another queue might not see it yet. */
static restride_status upload(restride_gpu *gpu, void *buffer, const void *data, size_t size,
                              restride_error *error)
{
    const opencl *cl = gpu->state;
    restride_status status = CALL(cl, error, clEnqueueWriteBuffer, gpu->own_queue, buffer, true, 0,
                                  size, data, 0, NULL, NULL);
    return status == RESTRIDE_OK ? wait_for(gpu, gpu->own_queue, error) : status;
}

static restride_status download(restride_gpu *gpu, void *buffer, void *data, size_t size,
                                restride_error *error)
{
    const opencl *cl = gpu->state;
    return CALL(cl, error, clEnqueueReadBuffer, gpu->own_queue, buffer, true, 0, size, data, 0,
                NULL, NULL);
}

/* A buffer is aligned for any type, unless the device works in the caller's own memory. */
static restride_status locate(restride_gpu *gpu, const void *buffer, rsg_extent *extent,
                              restride_error *error)
{
    static const uint32_t questions[] = {RSG_CL_MEM_SIZE, RSG_CL_MEM_HOST_PTR,
                                         RSG_CL_MEM_ASSOCIATED_MEMOBJECT, RSG_CL_MEM_OFFSET};
    const opencl *cl = gpu->state;
    size_t size = 0, offset = 0;
    void *host = NULL, *parent = NULL;
    void *const answers[] = {&size, &host, &parent, &offset};
    for (int i = 0; i < RSD_COUNT_OF(questions); i++) {
        restride_status status = CALL(cl, error, clGetMemObjectInfo, (rsg_cl_memory)buffer,
                                      questions[i], sizeof(void *), answers[i], NULL);
        if (status != RESTRIDE_OK)
            return status;
    }
    *extent = host ? (rsg_extent){gpu, (uintptr_t)host, size}
                   : (rsg_extent){parent ? parent : buffer, offset, size};
    return RESTRIDE_OK;
}

static restride_status launch_kernel(restride_gpu *gpu, const rsg_launch *launch,
                                     restride_error *error)
{
    const opencl *cl = gpu->state;
    const size_t local = RSG_THREADS, global = (size_t)launch->blocks * RSG_THREADS;
    rsg_cl_kernel kernel = launch->module->function;
    if (global / RSG_THREADS != (uint64_t)launch->blocks)
        return rsd_error(error, RESTRIDE_ERROR_DEVICE, "%lld work-groups are too many for size_t",
                         (long long)launch->blocks);
    restride_status status = RESTRIDE_OK;
    rsd_lock(&arguments_lock);
    for (int i = 0; i < launch->argument_count && status == RESTRIDE_OK; i++) {
        if (launch->arguments[i].is_buffer)
            status = CALL(cl, error, clSetKernelArg, kernel, (uint32_t)i, sizeof(void *),
                          &launch->arguments[i].buffer);
        else
            status = CALL(cl, error, clSetKernelArg, kernel, (uint32_t)i, sizeof(uint64_t),
                          &launch->arguments[i].value);
    }
    if (status == RESTRIDE_OK)
        status = CALL(cl, error, clEnqueueNDRangeKernel, queue_of(gpu, launch->queue), kernel, 1,
                      NULL, &global, &local, 0, NULL, NULL);
    rsd_unlock(&arguments_lock);
    return status;
}

static bool never_captures(restride_gpu *gpu, void *queue)
{
    (void)gpu;
    (void)queue;
    return false;
}

/* A queued command holds on to what it uses. */
static bool drain(restride_gpu *gpu)
{
    (void)gpu;
    return true;
}

const rsg_driver rsg_opencl_driver = {
    .state_size = sizeof(opencl),
    .open = open_device,
    .close = close_device,
    .enter = enter,
    .leave = do_nothing,
    .compile = compile,
    .unload = unload,
    .allocate = allocate,
    .release = release,
    .upload = upload,
    .download = download,
    .locate = locate,
    .launch = launch_kernel,
    .wait = wait_for,
    .is_capturing = never_captures,
    .drain = drain,
};
