libcore_a_SOURCES += \
    %D%/aligned.c \
    %D%/aligned.h \
    %D%/calls.c \
    %D%/calls.h \
    %D%/event-fields.c \
    %D%/event-fields.h \
    %D%/events.c \
    %D%/events.h \
    %D%/flames.c \
    %D%/flames.h \
    %D%/header.c \
    %D%/header.h \
    %D%/metric-table.c \
    %D%/metric-table.h \
    %D%/tally.c \
    %D%/tally.h \
    %D%/unfinished.c \
    %D%/unfinished.h
