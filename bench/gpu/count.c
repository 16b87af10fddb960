/*
 * restride-bench-instructions [CASE,...]: the instructions that each case's CUDA kernel spends on
 * an element, with the hardware's conversions and without them.
 */
#include "device_cases.h"
#include "instructions.h"
#include "job.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    restride_error error;
    if (argc > 2)
        fail("usage: restride-bench-instructions [CASE,...]");
    case_list list = {0};
    add_suite(&list);
    add_narrow_types(&list);
    if (argc == 2)
        keep_only(&list, argv[1]);
    if (open_counter(&error) != RESTRIDE_OK)
        fail("%s", error.message);
    printf("%-56s%10s%14s\n", "Instructions an element on sm_90", "", "without cvt");
    for (const bench_case *what = list.cases; what < list.cases + list.count; what++) {
        job work;
        if (!job_create(&work, what, RESTRIDE_STORES_AUTO, &error))
            fail("%s", error.message);
        const double count = instructions_an_element(work.plan, "");
        printf("%2d %-35s %-17s", what->number, what->name, what->shape);
        if (count > 0)
            printf("%10.1f", count);
        else
            printf("%10s", "traced");
        if (count > 0 && what->to_dtype != RESTRIDE_DTYPE_NONE)
            printf("%14.1f", instructions_an_element(work.plan, WITHOUT_CVT));
        putchar('\n');
        job_destroy(&work);
    }
    free(list.cases);
    return 0;
}
