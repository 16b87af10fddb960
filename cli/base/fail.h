/* Ending the program on an error. */
#ifndef CLI_FAIL_H
#define CLI_FAIL_H

#include "base/error.h"

#include <restride/files.h>

enum {
    CLI_SUCCESS = 0,
    CLI_NEGATIVE = 1, /* "they differ", "no match" */
    CLI_FAILURE = 2
};

/* Prints "restride: MESSAGE" on standard error, with control characters escaped, and exits. */
RSD_PRINTF(1) _Noreturn void cli_fail(const char *format, ...);

/* Prints the same way, and goes on. */
RSD_PRINTF(1) void cli_note(const char *format, ...);

/* From now on, a message in which the library asks for a shape also names --shape. */
void cli_offer_shape_option(void);

/* One that prints the library's notes that way, and shows no progress. */
static inline void cli_note_text(void *context, const char *text)
{
    (void)context;
    cli_note("%s", text);
}
#define CLI_NOTE_WATCHER (&(restride_watcher)RESTRIDE_WATCHER(.note = cli_note_text))

/* Prints each of the plan's warnings that way. */
void cli_note_warnings(const restride_plan *plan);

/* Exits with `status`, unless what was printed cannot be written. */
_Noreturn void cli_exit(int status);

/* Fails with the error's message unless `status` is RESTRIDE_OK. */
static inline void cli_check(restride_status status, const restride_error *error)
{
    if (status != RESTRIDE_OK)
        cli_fail("%s", error->message);
}

#endif
