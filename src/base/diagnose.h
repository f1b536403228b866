/* diagnose.h: messages for people: where a mistake is, what was meant, and printing them. */
#pragma once
#include "base/common.h"

/* Takes the user's locale, and the catalogues under $TEXTDOMAINDIR or else the installed ones. */
void messages_init(void);

/* Finds the valid word nearest to a wrong one: start with {.word = WRONG} and offer each. */
typedef struct {
    const char *word;
    const char *nearest; /* Borrowed. NULL while nothing is near enough. */
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *candidate);

/* Adds "did you mean" to the error, if there is a suggestion. Returns false. */
bool error_suggest(GError **error, const Suggestion *suggestion);

/* Adds two lines to the error: `text`, and a caret under its byte `offset`. Returns false. */
bool error_point_at(GError **error, const char *text, size_t offset);

/* Returns the place of `word` among the NULL-terminated `choices`, ignoring case and taking a
 * unique prefix. Else returns -1, with an error that lists them. */
int choice_parse(const char *word, const char *const *choices, GError **error);

/* These print to standard error, with control characters escaped. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);
void say_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);
void say_error(const GError *error);
