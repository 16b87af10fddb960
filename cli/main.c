/*
 * The program holds no rule about tensors. A command reads its options, asks the library for a plan
 * or an analysis, and reports the result. Each folder uses only those after it:
 *
 *   commands/     a file for each command
 *   completion/   what a shell offers for the Tab key
 *   options/      from arguments to the library's descriptions, steps and open files
 *   report/       tables, JSON, HTML and SVG
 *   base/         failing, and memory that lasts until the end
 */
#include "cli/base/fail.h"
#include "cli/base/memory.h"
#include "cli/commands/commands.h"
#include "cli/completion/scripts.h"
#include "cli/completion/words.h"
#include "cli/options/manual.h"
#include "cli/report/json.h"
#include "os/program.h"

#include <restride/files.h>

#include <stdio.h>
#include <string.h>

static const cli_command *const commands[] = {
    &cli_convert,    &cli_concat,  &cli_stack,   &cli_split,  &cli_explain, &cli_layouts,
    &cli_checkpoint, &cli_inspect, &cli_compare, &cli_detect, &cli_emit,
};

static const cli_option options[] = {
    {"help", NULL, "this text; after a command, that command's options and examples", NULL},
    {"version", NULL, "the version, and the instruction set in use", NULL},
    {"man", NULL, "the manual page, for man -l -", NULL},
    {"completion", "SHELL", "the script that completes arguments in bash, zsh or fish", NULL},
};

static const cli_program program = {
    commands, sizeof commands / sizeof commands[0], {options, sizeof options / sizeof options[0]}};

static void print_overview(FILE *stream)
{
    fputs("Usage: restride COMMAND [ARGUMENT...]\n\n"
          "Moves a tensor from any layout and element type to any other, in one pass.\n\n"
          "Commands:\n",
          stream);
    for (int i = 0; i < program.command_count; i++)
        fprintf(stream, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\nOptions:\n", stream);
    for (int i = 0; i < program.options.count; i++) {
        const char *value = options[i].value ? options[i].value : "";
        fprintf(stream, "  %-20s%s\n", cli_format("--%s %s", options[i].name, value),
                options[i].help);
    }
    fputs("\nExamples:\n"
          "  restride convert x.npy y.npy --from NCHW --to NC1HWC0 --dtype f16\n"
          "  restride convert y.npy x.npy --from NC1HWC0 --to NCHW --shape c=3\n"
          "\nThe exit status is 0 for success, 1 for \"they differ\" or \"no match\", and 2 for an "
          "error.\n",
          stream);
}

static int run_command(int argc, char **argv)
{
    const cli_command *command = cli_find_command(&program, argv[0]);
    if (!command)
        cli_fail("there is no command \"%.200s\"; see restride --help", argv[0]);
    cli_arguments arguments = cli_read_arguments(command, argc, argv);
    if (cli_find_option(cli_options_of(command), "--shape") >= 0)
        cli_offer_shape_option();
    return command->run(&arguments);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return CLI_FAILURE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("restride %s (%s)\n", restride_version(), restride_isa());
        return CLI_SUCCESS;
    }
    if (strcmp(argv[1], "--man") == 0) {
        cli_print_manual(&program);
        return CLI_SUCCESS;
    }
    if (strcmp(argv[1], "--completion") == 0) {
        fputs(cli_completion_script(argc > 2 ? argv[2] : ""), stdout);
        return CLI_SUCCESS;
    }
    if (strncmp(argv[1], "--completion=", strlen("--completion=")) == 0) {
        fputs(cli_completion_script(strchr(argv[1], '=') + 1), stdout);
        return CLI_SUCCESS;
    }
    /* Those scripts call this. Users keep copies of them, so what it prints must keep its form. */
    if (strcmp(argv[1], "--complete") == 0 && argc > 2)
        return cli_print_completions(&program, argc - 2, argv + 2) ? CLI_SUCCESS : CLI_NEGATIVE;
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
        strcmp(argv[1], "help") != 0)
        return run_command(argc - 1, argv + 1);
    if (argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    print_overview(stdout);
    return CLI_SUCCESS;
}

int main(int argc, char **argv)
{
    if (!rsd_prepare_program(&argc, &argv, restride_remove_temporaries))
        cli_fail("out of memory");
    cli_json_start();

    int status = run(argc, argv);
    cli_release_memory();
    cli_exit(status);
}
