#include "instructions.h"

#include "gpu/launch/nvrtc.h"
#include "gpu/write/program.h"
#include "support.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

/* The encoding is not published: these are read off nvdisasm's listings for sm_90. */
typedef struct instruction {
    uint64_t low, high;
} instruction;

enum {
    ARCHITECTURE = 90,
    ANY_DRIVER = 14000,
    OPCODE = 0xFFF,
    EXIT = 0x94D
};

static rsg_nvrtc nvrtc;

restride_status open_counter(restride_error *error)
{
    restride_status status = rsg_open_nvrtc(ANY_DRIVER, ARCHITECTURE, NULL, &nvrtc, error);
    if (status == RESTRIDE_OK && !nvrtc.is_exact)
        return rsd_error(error, RESTRIDE_ERROR_DEVICE, "NVRTC %d.%d cannot compile for sm_%d",
                         nvrtc.major, nvrtc.minor, ARCHITECTURE);
    return status;
}

static Elf64_Shdr section_of_code(const char *cubin)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)cubin;
    for (int i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, cubin + header->e_shoff + (size_t)i * sizeof section, sizeof section);
        if (section.sh_flags & SHF_EXECINSTR)
            return section;
    }
    fail("the compiled kernel has no code");
}

/* Up to the last exit. All loops are unrolled. */
static int64_t count_in(const char *cubin)
{
    const Elf64_Shdr section = section_of_code(cubin);
    int64_t count = 0, at_exit = 0;
    for (size_t at = 0; at < section.sh_size; at += sizeof(instruction)) {
        instruction op;
        memcpy(&op, cubin + section.sh_offset + at, sizeof op);
        count++;
        if ((op.low & OPCODE) == EXIT)
            at_exit = count;
    }
    if (at_exit == 0)
        fail("the compiled kernel has no exit");
    return at_exit;
}

/* The compiler is told that all blocks lie in one range, and drops the other boxes' code. */
static const char *compile_blocks(rsd_context *cx, const char *prefix, const char *text,
                                  long long first, long long count)
{
    static const char definition[] = "block = blockIdx.x;";
    const char *rest = strstr(text, definition);
    if (!rest)
        fail("the kernel does not define its block");
    rest += strlen(definition);
    text = rsd_format(cx, "%s%.*s __builtin_assume(block - %lld < %lld);%s", prefix,
                      (int)(rest - text), text, first, count, rest);
    rsg_compiled compiled;
    rsd_check(cx, rsg_nvrtc_compile(&nvrtc, text, NULL, cx->arena, &compiled, cx->error));
    return compiled.image;
}

typedef struct counting {
    const restride_plan *plan;
    const char *prefix;
    int64_t total;
} counting;

static void count_boxes(rsd_context *cx, void *argument)
{
    static const char heading[] = "innermost first, in ";
    counting *c = argument;
    const rsg_request request = rsg_request_for(cx, c->plan, RESTRIDE_GPU_CUDA, NULL);
    const rsg_program program = rsg_write_program(cx, &request);
    int64_t first = 0;
    for (const char *box = strstr(program.text, heading); box; box = strstr(box + 1, heading)) {
        const int64_t blocks = strtoll(box + strlen(heading), NULL, 10);
        const char *cubin = compile_blocks(cx, c->prefix, program.text, first, blocks);
        c->total += blocks * RSG_THREADS * count_in(cubin);
        first += blocks;
    }
}

double instructions_an_element(const restride_plan *plan, const char *prefix)
{
    counting c = {plan, prefix, 0};
    rsd_arena arena = {0};
    restride_error error;
    if (rsd_try(count_boxes, &c, &arena, &error) != RESTRIDE_OK)
        fail("%s", error.message);
    rsd_arena_release(arena);
    const restride_layout *result = restride_plan_destination(plan);
    double elements = 1;
    for (int i = 0; i < restride_layout_stored_rank(result); i++)
        elements *= (double)restride_layout_stored_shape(result)[i];
    return (double)c.total / elements;
}
