/* The heddle command: help, and the choice of a command. docs/cli.md is its manual. */
#include "cli/commands.h"
#include "cli/output.h"

#include <signal.h>
#include <string.h>

#define SOURCE_FLAGS                                                                                         \
    "  -O0, -O1, -O2         the optimization level (default: -O2)\n"                                        \
    "  -D NAME[=VALUE]       define a macro\n"                                                               \
    "  -I DIR                look for headers in DIR too\n"                                                  \
    "  --fast-math           let floating-point results depart from IEEE for speed\n"                        \
    "  --verify              check the IR after every compiler pass\n"

static const char main_help[] =
    "Heddle compiles kernels written in plain C at run time, and runs them.\n"
    "\n"
    "usage: heddle devices [--json]\n"
    "       heddle run FILE KERNEL [FLAG...] NAME=VALUE...\n"
    "       heddle compile FILE [KERNEL] --emit llvm|asm|ptx [FLAG...]\n"
    "       heddle COMMAND --help\n"
    "       heddle --version\n"
    "\n"
    "Examples:\n"
    "  heddle run saxpy.c saxpy y=1,2,3 x=iota:3 a=0.5 --print y\n"
    "  heddle run saxpy.c saxpy y=y.npy x=x.npy a=2 --save y=result.npy --time\n"
    "  heddle compile saxpy.c --emit asm --arch x86-64-v3\n"
    "\n"
    "The exit status is 0 for success, 2 for wrong usage and 1 for any other failure.\n";

static const char devices_help[] =
    "usage: heddle devices [--json]\n"
    "\n"
    "Lists the devices with their limits. Each begins with the selector that --device takes.\n"
    "\n"
    "  --json                print an array with one object per device\n";

static const char run_help[] =
    "usage: heddle run FILE KERNEL [FLAG...] NAME=VALUE...\n"
    "\n"
    "Compiles a kernel and runs it once. Each parameter needs a VALUE, which takes the parameter's type.\n"
    "A scalar takes a number. A pointer or a view takes one of these, where SIZE is X[,Y[,Z]]:\n"
    "\n"
    "  zeros:SIZE            all zero\n"
    "  iota:SIZE             0, 1, 2, ...\n"
    "  random:SIZE           the same in every run: floats in [0, 1), integers of any value\n"
    "  3,1,2                 a list\n"
    "  FILE.npy              a NumPy array, whose last axis is x\n"
    "  null                  a null pointer\n"
    "\n"
    "Flags:\n"
    "  --print NAME          print a buffer afterwards, one line per row\n"
    "  --save NAME=FILE      save a buffer afterwards, as .npy\n"
    "  --range SIZE          one thread runs per point (default: the size of the first buffer)\n"
    "  --group SIZE          the threads in a group\n"
    "  --shared BYTES        dynamic shared memory for each group\n"
    "  --device SELECTOR     KIND[:INDEX][,key=value...] (default: $HEDDLE_DEVICE, else best)\n"
    "  --time                print compile and run time to standard error\n" SOURCE_FLAGS "\n"
    "Examples:\n"
    "  heddle run saxpy.c saxpy y=1,2,3 x=iota:3 a=0.5 --print y\n"
    "  heddle run sum.c sum --group 256 in=data.npy total=zeros:1 --print total\n"
    "  heddle run saxpy.c saxpy --device cpu,threads=1 y=zeros:1000000 x=random:1000000 a=2 --time\n";

static const char compile_help[] =
    "usage: heddle compile FILE [KERNEL] --emit llvm|asm|ptx [FLAG...]\n"
    "\n"
    "Shows the code that a kernel becomes, or that of every kernel in FILE.\n"
    "\n"
    "  --emit llvm|asm|ptx   LLVM IR, assembly or PTX\n"
    "  -o FILE               write there, not to standard output\n"
    "  --arch ARCH           x86-64-v2, x86-64-v3, x86-64-v4, or sm_70 and later; may repeat\n"
    "                        (default: this processor's best; for ptx, sm_70)\n"
    "  --group X[,Y[,Z]]     compile for this group size\n"
    "  --specialize NAME=V[,V...]\n"
    "                        compile for each of these values of an HD_SPECIALIZE parameter\n"
    "  --after PASS          with --emit llvm, stop after this pass; an unknown name lists "
    "them\n" SOURCE_FLAGS "\n"
    "Examples:\n"
    "  heddle compile saxpy.c --emit asm --arch x86-64-v3\n"
    "  heddle compile saxpy.c --emit ptx --arch sm_90\n"
    "  heddle compile sum.c sum --emit llvm --group 256 -o sum.ll\n";

typedef struct command {
    const char *name;
    cli_command id;
    cli_status (*perform)(hd_context *context, const cli_options *options);
    const char *help;
} command;

static const command commands[] = {
    {"devices", CLI_DEVICES, cli_devices, devices_help},
    {"run", CLI_RUN, cli_run, run_help},
    {"compile", CLI_COMPILE, cli_compile, compile_help},
};

static cli_status perform(const command *chosen, int count, char **words) {
    cli_options options = {0};
    hd_context *context = NULL;
    cli_status status = cli_options_parse(chosen->id, count, words, &options);
    if (status == CLI_OK && options.help) {
        fputs(chosen->help, stdout);
    } else if (status == CLI_OK) {
        status = cli_from_library(hd_context_create(NULL, &context));
        if (status == CLI_OK)
            status = chosen->perform(context, &options);
    }
    HD_RELEASE(context);
    cli_options_free(&options);
    return status;
}

static cli_status dispatch(int count, char **words) {
    if (count < 1) {
        fputs(main_help, stderr);
        return CLI_WRONG_USAGE;
    }
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(words[0], commands[i].name) == 0)
            return perform(&commands[i], count, words);
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0)
        fputs(main_help, stdout);
    else if (strcmp(words[0], "--version") == 0)
        printf("heddle %s\n", hd_version());
    else
        return CLI_REFUSE("unknown %s '%s'; see 'heddle --help'", words[0][0] == '-' ? "flag" : "command",
                          words[0]);
    return CLI_OK;
}

int main(int argc, char **argv) {
    /* A write past the file size limit is then an ordinary error, after which the partial file is removed. */
    signal(SIGXFSZ, SIG_IGN);
    const cli_status status = dispatch(argc - 1, argv + 1);
    return (int)(status == CLI_OK ? cli_flush_standard_output() : status);
}
