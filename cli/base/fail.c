#include "cli/base/fail.h"

#include "cli/base/escape.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool can_take_shape;

void cli_offer_shape_option(void)
{
    can_take_shape = true;
}

/* It must not allocate: running out of memory is reported here too. */
static void print_message(const char *format, va_list arguments)
{
    char message[4096];
    if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
    fflush(stdout);
    fputs("restride: ", stderr);
    cli_print_safely(stderr, message);
    if (can_take_shape && restride_asks_for_shape(message))
        fputs("; give the shape with --shape", stderr);
    fputc('\n', stderr);
    fflush(stderr);
}

void cli_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    exit(CLI_FAILURE);
}

void cli_exit(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        cli_fail("cannot write standard output: %s", strerror(errno));
    exit(status);
}

void cli_note_warnings(const restride_plan *plan)
{
    for (int i = 0; restride_plan_warning(plan, i); i++)
        cli_note("warning: %s", restride_plan_warning(plan, i));
}
