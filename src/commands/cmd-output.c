/* cmd-output.c: the commands that say how much is printed, in what form and where. */
#include "base/diagnose.h"
#include "commands/command.h"

static const char *const print_modes[] = {"text", "csv", "json", "markdown", "html", NULL};

COMMAND(cmd_printmode)
{
    Settings *settings = &analyzer->settings;
    const char *word = arguments->words[0];
    const char delimiter[] = {settings->delimiter, '\0'};
    if (!word)
        return show_setting(analyzer, arguments,
                            settings->mode == PRINT_CSV && *delimiter != ','
                                ? delimiter
                                : print_modes[settings->mode],
                            error);
    if (g_str_equal(word, "\\t") || g_ascii_strcasecmp(word, "tab") == 0)
        word = "\t";
    bool is_delimiter = *word && !word[1] &&
                        (*word == '\t' || *word == ' ' || (g_ascii_ispunct(*word) && *word != '"'));
    int mode = is_delimiter ? PRINT_CSV : choice_parse(word, print_modes, error);
    if (mode >= 0) {
        settings->mode = (PrintMode)mode;
        settings->delimiter = (char)(is_delimiter ? *word : ',');
    }
    return mode >= 0;
}

COMMAND(cmd_limit)
{
    int64_t limit = 0;
    if (arguments->count == 0)
        return show_setting(analyzer, arguments,
                            quantity_text((double)analyzer->settings.limit, UNIT_COUNT).text,
                            error);
    if (!integer_parse(arguments->words[0], 0, INT32_MAX, &limit, error))
        return false;
    analyzer->settings.limit = (size_t)limit;
    return true;
}

COMMAND(cmd_percent_limit)
{
    double percent = 0;
    if (!quantity_parse(arguments->words[0], UNIT_PERCENT, &percent, error))
        return false;
    if (percent < 0 || percent > 100)
        return FAIL(error, _("'%s' is no percentage from 0 to 100"), arguments->words[0]);
    analyzer->settings.percent_limit = percent;
    return true;
}

/* The file is opened now, so that a bad path leaves the old destination. It changes only when a
 * report has been written whole. */
COMMAND(cmd_outfile)
{
    const char *path = g_str_equal(arguments->words[0], "-") ? NULL : arguments->words[0];
    OutputMode mode = (OutputMode)arguments->command->variant;
    Output *output = path ? analyzer_open_file(analyzer, path, mode, error) : NULL;
    if (path && !output)
        return false;
    output_free(analyzer->output);
    analyzer->output = output;
    analyzer->output_mode = mode;
    analyzer->has_printed = false;
    setting_assign(&analyzer->output_path, path);
    return true;
}

const Command output_commands[] = {
    {"printmode", "[MODE]", N_("Print as text, csv, json, markdown or html, or with a delimiter"),
     cmd_printmode, 0, 1, IS_SETTING | IN_RC | IS_EVERYDAY, .choices = print_modes,
     .details = N_("One punctuation character, or 'tab', gives CSV with that delimiter.")},
    {"limit", "[N]", N_("Print at most N rows; 0 for all"), cmd_limit, 0, 1,
     IS_SETTING | IN_RC | IS_EVERYDAY},
    {"percent_limit", "P",
     /* xgettext:no-c-format */
     N_("Fold the rows below P% of the total into one <other> row per parent"), cmd_percent_limit,
     1, 1, IS_SETTING | IN_RC},
    {"outfile", "FILE",
     N_("Write later reports to a file; - is standard output, -- standard error"), cmd_outfile, 1,
     1, .completion = COMPLETE_PATH, .variant = OUTPUT_REPLACE},
    {"appendfile", "FILE", N_("Append later reports to a file"), cmd_outfile, 1, 1,
     .completion = COMPLETE_PATH, .variant = OUTPUT_APPEND},
    {0},
};
