#include "os/program.h"

#include "base/heap.h"
#include "os/calls_windows.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_STREAMS = 2048 /* all that msvcrt.dll allows */
};

static void (*before_the_end)(void);

/* The console outlives the program. This is 0 if there is none. */
static UINT earlier_code_page;

static void restore_console(void)
{
    SetConsoleOutputCP(earlier_code_page);
}

/* For Ctrl-C, Ctrl-Break and a window that is closed. */
static BOOL WINAPI on_interruption(DWORD event)
{
    (void)event;
    before_the_end();
    restore_console();
    ExitProcess(STATUS_CONTROL_C_EXIT);
}

/* Those that main gets are in the user's code page, which lacks most characters. */
static bool read_arguments(int *argc, char ***argv)
{
    wchar_t **wide = CommandLineToArgvW(GetCommandLineW(), argc);
    *argv = wide ? rsd_calloc((size_t)*argc + 1, sizeof **argv) : NULL;
    bool whole = *argv != NULL;
    for (int i = 0; whole && i < *argc; i++) {
        (*argv)[i] = rsd_narrow_text(wide[i]);
        whole = (*argv)[i] != NULL;
    }
    LocalFree(wide);
    return whole;
}

bool rsd_prepare_program(int *argc, char ***argv, void (*clean_up)(void))
{
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);

    /* Unbuffered text would reach a console byte by byte, and tear its characters. */
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);

    /* Each open .npz takes a C stream, and there are only 512 at first. */
    _setmaxstdio(MOST_STREAMS);

    earlier_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8))
        atexit(restore_console);
    before_the_end = clean_up;
    SetConsoleCtrlHandler(on_interruption, TRUE);
    return read_arguments(argc, argv);
}

bool rsd_is_terminal(FILE *stream)
{
    return _isatty(_fileno(stream)) != 0;
}

int rsd_terminal_width(void)
{
    CONSOLE_SCREEN_BUFFER_INFO console;
    if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_ERROR_HANDLE), &console))
        return 0;
    return console.srWindow.Right - console.srWindow.Left + 1;
}
