#include "commands/command-line.h"

int main(int argc G_GNUC_UNUSED, char **argv)
{
    program_init();
    g_autoptr(Analyzer) analyzer = analyzer_new();
    return (int)command_line_run(analyzer, (const char *const *)argv + 1);
}
