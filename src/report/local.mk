libcore_a_SOURCES += \
    %D%/csv.c \
    %D%/event-fields.c \
    %D%/event-fields.h \
    %D%/events.c \
    %D%/events.h \
    %D%/export-folded.c \
    %D%/export-perfetto.c \
    %D%/export-spans.c \
    %D%/export.h \
    %D%/flame-graph.c \
    %D%/flame-graph.h \
    %D%/json.c \
    %D%/markup.c \
    %D%/page-tables.c \
    %D%/page-timeline.c \
    %D%/page.c \
    %D%/page.h \
    %D%/perfetto.c \
    %D%/perfetto.h \
    %D%/picture.c \
    %D%/picture.h \
    %D%/print.c \
    %D%/print.h \
    %D%/protobuf.h \
    %D%/raw.h \
    %D%/text.c
