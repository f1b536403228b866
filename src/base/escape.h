/* escape.h: keeps text from a trace or a user as text in each form of output.
 * Every function appends, and yields valid UTF-8 whatever bytes it is given. */
#pragma once
#include "base/common.h"

/* Control characters, direction overrides and invalid bytes become \xNN or \uNNNN. */
void escape_terminal(GString *out, const char *text);

/* A whole JSON string, quotes included. It may stand inside an HTML script element. */
void escape_json(GString *out, const char *text);

/* For HTML and SVG, in content or in a quoted attribute. */
void escape_markup(GString *out, const char *text);

void escape_markdown(GString *out, const char *text);

/* A whole field, quoted if need be. What a spreadsheet would take for a formula gets a leading '.
 */
void escape_csv(GString *out, const char *text, char delimiter);

/* Returns the columns that valid UTF-8 takes on a terminal. */
size_t text_width(const char *text);

/* Appends valid UTF-8, less as much of its middle as it takes to fit `width` columns. */
void text_append_shortened(GString *out, const char *text, size_t width);

/* Returns any text, escaped for a terminal and then shortened to `width` columns. */
char *escape_shortened(const char *text, size_t width);

void text_append_blanks(GString *out, size_t count);

/* Whether the locale's terminal can show bars and other characters beyond ASCII. */
bool text_is_unicode(void);
