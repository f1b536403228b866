libcore_a_SOURCES += \
    %D%/ctf2.c \
    %D%/cursor.c \
    %D%/cursor.h \
    %D%/description.c \
    %D%/description.h \
    %D%/direct-reader.c \
    %D%/event-runs.c \
    %D%/event-runs.h \
    %D%/event.c \
    %D%/event.h \
    %D%/find.c \
    %D%/find.h \
    %D%/folder.c \
    %D%/folder.h \
    %D%/layout.c \
    %D%/layout.h \
    %D%/loss.c \
    %D%/loss.h \
    %D%/plans.c \
    %D%/plans.h \
    %D%/read-ahead.c \
    %D%/read-ahead.h \
    %D%/reader.c \
    %D%/reader.h \
    %D%/tsdl.c

if HAVE_BABELTRACE
libcore_a_SOURCES += %D%/babeltrace-fields.c %D%/babeltrace-fields.h %D%/babeltrace-reader.c
endif
