#include "host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    MOST_THREADS = 256,
    STACK_BYTES = 64 << 10
};

static const char cuda_in_c[] = "typedef struct { _Alignas(16) unsigned x[4]; } uint4;\n"
                                "struct { unsigned x; } blockIdx, threadIdx;\n"
                                "void (*__syncthreads)(void);\n"
                                "#define __device__\n"
                                "#define __global__\n"
                                "#define __forceinline__ static inline\n"
                                "#define __launch_bounds__(threads)\n"
                                "#define __shared__ static\n"
                                "#define BITS(from, to, x) ((union { from a; to b; }){x}.b)\n"
                                "#define __uint_as_float(x) BITS(unsigned, float, x)\n"
                                "#define __float_as_uint(x) BITS(float, unsigned, x)\n"
                                "#define __longlong_as_double(x) BITS(long long, double, x)\n"
                                "#define __double_as_longlong(x) BITS(double, long long, x)\n"
                                "#define __fadd_rn(a, b) ((a) + (b))\n"
                                "#define __fsub_rn(a, b) ((a) - (b))\n"
                                "#define __fmul_rn(a, b) ((a) * (b))\n"
                                "#define __fdiv_rn(a, b) ((a) / (b))\n"
                                "static inline int __float2int_rz(float x) {\n"
                                "    return x != x ? 0 : x >= 0x1p31f ? 0x7FFFFFFF\n"
                                "         : x < -0x1p31f ? -0x7FFFFFFF - 1 : (int)x;\n"
                                "}\n"
                                "#define atomicAnd(word, x) (*(word) &= (x))\n"
                                "#define atomicOr(word, x) (*(word) |= (x))\n"
                                "#define __trap __builtin_trap\n"
                                "float rintf(float), fabsf(float), copysignf(float, float);\n"
                                "double fabs(double), floor(double), ceil(double), rint(double);\n"
                                "double fmin(double, double), fmax(double, double);\n";

/* Returns the number of the kernel's arguments. */
static int write_source(FILE *file, const char *prelude, const char *text)
{
    static const char linkage[] = "extern \"C\"";
    const char *kernel = strstr(text, linkage);
    fprintf(file, "%s%s%.*s%s", cuda_in_c, prelude, (int)(kernel - text), text,
            kernel + strlen(linkage));
    fputs("void run_thread(void **a) { convert(*(void **)a[0]", file);
    int count = 1;
    for (const char *c = strstr(kernel, "convert("); *c != ')'; c++) {
        if (*c != ',')
            continue;
        const bool is_pointer = c[1 + strcspn(c + 1, "*,)")] == '*';
        fprintf(file, ", *(%s *)a[%d]", is_pointer ? "void *" : "u64", count++);
    }
    fputs("); }\n", file);
    return count;
}

static bool compile(const char *prelude, const char *text, host_kernel *kernel)
{
    static int made;
    char path[4096], command[2 * sizeof path];
    snprintf(path, sizeof path, "%s/kernel-%ld-%d.so", TEST_FOLDER, (long)getpid(), made++);
    snprintf(command, sizeof command,
             "'%s' -x c - -shared -fPIC -ffp-contract=off -fsanitize=undefined "
             "-fsanitize-undefined-trap-on-error -lm -o '%s'",
             TEST_COMPILER, path);
    FILE *compiler = popen(command, "w");
    if (!compiler)
        return false;
    int argument_count = write_source(compiler, prelude, text);
    void *library = pclose(compiler) == 0 ? dlopen(path, RTLD_NOW) : NULL;
    unlink(path);
    if (!library)
        return false;
    *kernel = (host_kernel){library,
                            (void (*)(void **))dlsym(library, "run_thread"),
                            argument_count,
                            dlsym(library, "blockIdx"),
                            dlsym(library, "threadIdx"),
                            dlsym(library, "__syncthreads"),
                            strstr(text, "__syncthreads") != NULL};
    return true;
}

/* Tests of the driver's calls ask for one kernel again and again. */
static struct {
    char *text;
    const char *prelude;
    host_kernel kernel;
} last;

bool host_compile(const char *prelude, const char *text, host_kernel *kernel)
{
    if (last.text && last.prelude == prelude && strcmp(last.text, text) == 0) {
        *kernel = last.kernel;
        return true;
    }
    if (!compile(prelude, text, kernel))
        return false;
    free(last.text);
    last.text = strdup(text);
    last.prelude = prelude;
    last.kernel = *kernel;
    return true;
}

static struct {
    const host_kernel *kernel;
    void **arguments;
    ucontext_t scheduler, threads[MOST_THREADS];
    unsigned waiting;
} launch;

static void wait_at_barrier(void)
{
    launch.waiting++;
    swapcontext(&launch.threads[*launch.kernel->thread], &launch.scheduler);
}

static void run_thread(void)
{
    launch.kernel->run_thread(launch.arguments);
}

static void start_thread(ucontext_t *thread, char *stack)
{
    getcontext(thread);
    thread->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    thread->uc_link = &launch.scheduler;
    makecontext(thread, run_thread, 0);
}

static void resume_thread(unsigned thread)
{
    *launch.kernel->thread = thread;
    swapcontext(&launch.scheduler, &launch.threads[thread]);
}

static void run_in_turns(unsigned threads)
{
    static char stacks[MOST_THREADS][STACK_BYTES];
    for (unsigned thread = 0; thread < threads; thread++)
        start_thread(&launch.threads[thread], stacks[thread]);
    do {
        launch.waiting = 0;
        for (unsigned thread = threads; thread-- > 0;)
            resume_thread(thread);
    } while (launch.waiting == threads);
    if (launch.waiting != 0) {
        fputs("only some threads reached a barrier\n", stderr);
        abort();
    }
}

void host_launch(const host_kernel *kernel, unsigned blocks, unsigned threads, void **arguments)
{
    launch.kernel = kernel;
    launch.arguments = arguments;
    *kernel->barrier = wait_at_barrier;
    /* Backwards, since a device promises no order. */
    for (unsigned block = blocks; block-- > 0;) {
        *kernel->block = block;
        if (kernel->has_barrier)
            run_in_turns(threads);
        for (*kernel->thread = threads; !kernel->has_barrier && (*kernel->thread)-- > 0;)
            run_thread();
    }
}
