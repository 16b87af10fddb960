/*
 * Runs the index arithmetic of the benchmark suite's kernels on the host, and counts for each of a
 * warp's instructions the 32-byte sectors that it touches and its passes through shared memory.
 */
#include "expect.h"
#include "host.h"

#include <dlfcn.h>
#include <job.h>

enum {
    SOURCE,
    DESTINATION,
    TILE,
    THREADS = 256,
    WARP = 32,
    SECTOR = 32,
    BLOCKS_PLAYED = 13,
    MOST_INSTRUCTIONS = 512,
    MOST_SECTORS = 1 << 15
};

/* These take the place of the kernel's own macros. Outside their loops the counters are 0. */
static const char prelude[] =
    "void *(*note)(int space, int key, long long byte, int size);\n"
    "static const int turn, lane;\n"
    "#define KEY ((__LINE__ * 64 + turn) * 16 + lane)\n"
    "#define AT(space, type, byte) (*(type *)note(space, KEY, byte, sizeof(type)))\n"
    "#define SOURCE(type, byte) AT(0, type, byte)\n"
    "#define DESTINATION(type, byte) AT(1, type, byte)\n"
    "#define TILE(type, byte) AT(2, type, byte)\n";

typedef struct instruction {
    int space, key, size;
    int64_t byte[WARP]; /* -1 for a thread that takes no part */
} instruction;

static struct {
    int thread, count, last;
    instruction items[MOST_INSTRUCTIONS];
} warp;

/* The sectors that a block has touched, as often as it has. */
static struct {
    int count;
    int64_t items[MOST_SECTORS];
} touched;

/* Threads go through the instructions in one order, so the search starts at the last one. */
static instruction *instruction_for(int space, int key, int size)
{
    for (int tried = 0; tried < warp.count; tried++) {
        warp.last = (warp.last + 1) % warp.count;
        if (warp.items[warp.last].key == key)
            return &warp.items[warp.last];
    }
    EXPECT(warp.count < MOST_INSTRUCTIONS);
    instruction *made = &warp.items[warp.last = warp.count++];
    *made = (instruction){space, key, size, {0}};
    memset(made->byte, -1, sizeof made->byte);
    return made;
}

static void *note(int space, int key, long long byte, int size)
{
    static _Alignas(16) char nowhere[16];
    EXPECT(byte % size == 0);
    instruction_for(space, key, size)->byte[warp.thread] = byte;
    return nowhere;
}

/* What was spent, and the least that could be. */
typedef struct tally {
    int64_t spent[3], least[3];
    int64_t repeated; /* sectors that one block touched again */
    int widest[2];
} tally;

static bool is_first_in(const instruction *op, int from, int thread, int shift)
{
    for (int other = from; other < thread; other++) {
        if (op->byte[other] >= 0 && op->byte[other] >> shift == op->byte[thread] >> shift)
            return false;
    }
    return op->byte[thread] >= 0;
}

static void count_sectors(const instruction *op, tally *total)
{
    for (int thread = 0; thread < WARP; thread++) {
        total->least[op->space] += op->size * is_first_in(op, 0, thread, 0);
        if (!is_first_in(op, 0, thread, 5))
            continue;
        total->spent[op->space] += SECTOR;
        EXPECT(touched.count < MOST_SECTORS);
        touched.items[touched.count++] = op->byte[thread] / SECTOR * 2 + op->space;
    }
    if (op->size > total->widest[op->space])
        total->widest[op->space] = op->size;
}

static int compare_sectors(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void count_repeats(tally *total)
{
    qsort(touched.items, (size_t)touched.count, sizeof *touched.items, compare_sectors);
    for (int i = 1; i < touched.count; i++)
        total->repeated += touched.items[i] == touched.items[i - 1];
    touched.count = 0;
}

/* There are 32 banks of 4 bytes. Wider accesses are served by half and quarter warps. */
static void count_passes(const instruction *op, tally *total)
{
    int group = op->size > 4 ? WARP * 4 / op->size : WARP;
    for (int first = 0; first < WARP; first += group) {
        int words[32] = {0}, passes = 0;
        for (int thread = first; thread < first + group; thread++) {
            if (is_first_in(op, first, thread, 2) && ++words[op->byte[thread] / 4 % 32] > passes)
                passes++;
        }
        total->spent[TILE] += passes;
        total->least[TILE] += passes > 0;
    }
}

static void pass_barrier(void)
{
}

static void play_block(const host_kernel *kernel, tally *total)
{
    void *none = NULL, *arguments[] = {&none, &none};
    for (unsigned thread = 0; thread < THREADS; thread++) {
        *kernel->thread = thread;
        warp.thread = (int)(thread % WARP);
        kernel->run_thread(arguments);
        for (; warp.thread == WARP - 1 && warp.count > 0; warp.count--) {
            const instruction *op = &warp.items[warp.count - 1];
            (op->space == TILE ? count_passes : count_sectors)(op, total);
        }
    }
    count_repeats(total);
}

/* Each block that is played stands for as many others. */
static tally play(const host_kernel *kernel, int64_t blocks)
{
    tally total = {{0}, {0}, 0, {0}};
    int64_t played = blocks <= 8 * BLOCKS_PLAYED ? blocks : BLOCKS_PLAYED;
    *kernel->barrier = pass_barrier;
    for (int64_t i = 0; i < played; i++) {
        *kernel->block = (unsigned)((2 * i + 1) * blocks / (2 * played));
        play_block(kernel, &total);
    }
    return total;
}

static tally measure(const restride_plan *plan)
{
    static const char *const macros[] = {"#define SOURCE", "#define DESTINATION", "#define TILE"};
    size_t length;
    EXPECT_OK(restride_gpu_emit(plan, RESTRIDE_GPU_CUDA, NULL, NULL, 0, &length, &error));
    char *text = zeros(length + 1);
    EXPECT_OK(restride_gpu_emit(plan, RESTRIDE_GPU_CUDA, NULL, text, length + 1, NULL, &error));
    EXPECT(strstr(text, "typedef u32 index_t;"));
    for (int i = 0; i < COUNT_OF(macros); i++) {
        char *line = strstr(text, macros[i]);
        if (line)
            line[0] = line[1] = '/';
    }
    host_kernel kernel;
    EXPECT(host_compile(prelude, text, &kernel));
    *(void *(**)(int, int, long long, int))dlsym(kernel.library, "note") = note;
    tally total = play(&kernel, strtoll(strstr(text, "<<<") + 3, NULL, 10));
    free(text);
    return total;
}

/*
 * A run of N sectors that starts inside one reaches into N + 1. If it moves in words, its two ends
 * move apart from those, and touch their sectors again. These are the cases that have such runs,
 * with the most that they may read, write and pass through shared memory.
 */
static const struct {
    int number;
    double most[3];
    int repeated;
} allowances[] = {
    {5, {1.5, 1, 1.05}, 1000},   /* runs of 2 to 4 sectors */
    {16, {2.2, 1.6, 1.1}, 3500}, /* the same */
    {22, {1.5, 1, 1}, 0},        /* the slice itself has runs of 2 */
    /* It is traced, so a thread's two loads for one word each touch the same sectors. */
    {10, {2.5, 1, 1}, 100},
    /* The diagonal's runs of 18 bytes straddle warps, and so does the padding between them. */
    {24, {1.15, 1.55, 1}, 4500},
};

static bool is_within_allowance(int number, const tally *t, const double ratios[3])
{
    const double *most = (const double[]){1, 1, 1};
    int repeated = 0;
    for (int i = 0; i < COUNT_OF(allowances); i++) {
        if (allowances[i].number == number) {
            most = allowances[i].most;
            repeated = allowances[i].repeated;
        }
    }
    return t->repeated <= repeated && ratios[SOURCE] <= most[SOURCE] &&
           ratios[DESTINATION] <= most[DESTINATION] && ratios[TILE] <= most[TILE];
}

int main(void)
{
    case_list list = {0};
    add_suite(&list);
    add_number_formats(&list);
    int failures = 0;
    printf("Each as a multiple of the least possible; the widest accesses in bytes;\n"
           "sectors that a block touched twice\n");
    printf("%-56s%8s%8s%8s%8s%7s\n", "", "read", "written", "passes", "widest", "twice");
    for (const bench_case *c = list.cases; c < list.cases + list.count; c++) {
        job work;
        EXPECT(job_create(&work, c, RESTRIDE_STORES_AUTO, &error));
        tally t = measure(work.plan);
        EXPECT(t.least[SOURCE] > 0 && t.least[DESTINATION] > 0);
        double ratios[3];
        for (int i = 0; i < 3; i++)
            ratios[i] = t.least[i] > 0 ? (double)t.spent[i] / (double)t.least[i] : 1;
        bool passes = is_within_allowance(c->number, &t, ratios);
        printf("%2d %-35s %-17s%8.2f%8.2f%8.2f%5d %2d%7d%s\n", c->number, c->name, c->shape,
               ratios[0], ratios[1], ratios[2], t.widest[0], t.widest[1], (int)t.repeated,
               passes ? "" : "  TOO MANY");
        failures += !passes;
        job_destroy(&work);
    }
    free(list.cases);
    return failures > 0;
}
