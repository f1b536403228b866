/* babeltrace-fields.h: presents libbabeltrace2's events as those of event.h. */
#pragma once
#include "trace/reader.h"

#include <babeltrace2/babeltrace.h>

typedef struct Translation Translation;

/* Describes the class to the sink, and remembers which fields it asks for. */
Translation *translation_new(const bt_event_class *class, const EventSink *sink);
void translation_free(Translation *translation);

void translation_deliver(Translation *translation, const bt_event *source, int64_t time_ns);
