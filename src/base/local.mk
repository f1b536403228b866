libcore_a_SOURCES += \
    %D%/bounds.h \
    %D%/cancel.c \
    %D%/cancel.h \
    %D%/common.h \
    %D%/diagnose.c \
    %D%/diagnose.h \
    %D%/escape.c \
    %D%/escape.h \
    %D%/histogram.c \
    %D%/histogram.h \
    %D%/id-map.c \
    %D%/id-map.h \
    %D%/lines.c \
    %D%/lines.h \
    %D%/output.c \
    %D%/output.h \
    %D%/parallel.c \
    %D%/parallel.h \
    %D%/units.c \
    %D%/units.h \
    %D%/value.h \
    %D%/vector.c \
    %D%/vector.h
