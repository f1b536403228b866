/* event-fields.h: writes the fields of raw events, with result codes and known structs decoded. */
#pragma once
#include "trace/event.h"

typedef struct FieldWriter FieldWriter;

/* Prepares all that can be known of a class. It leaves out what says where and when an event
 * happened, and the lengths of arrays. Keeps no pointer into `class`. */
FieldWriter *field_writer_new(const EventClass *class, bool is_json);
void field_writer_free(FieldWriter *writer);

/* Appends `a=1 b="x"`, or the members of a JSON object. */
void field_writer_append(FieldWriter *writer, const Event *event, GString *out);
