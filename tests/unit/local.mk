if HAVE_CHECK
check_PROGRAMS += %D%/unit
endif
%C%_unit_SOURCES = %D%/main.c %D%/unit.h \
    %D%/test-containers.c \
    %D%/test-counter.c \
    %D%/test-description.c \
    %D%/test-device.c \
    %D%/test-diagnose.c \
    %D%/test-escape.c \
    %D%/test-expr.c \
    %D%/test-files.c \
    %D%/test-metrics.c \
    %D%/test-qualifiers.c \
    %D%/test-reader.c \
    %D%/test-recorder.c \
    %D%/test-units.c
%C%_unit_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS) -DSOURCE_DIR='"$(abs_top_srcdir)"'
%C%_unit_LDADD = $(core_libs) $(CHECK_LIBS)
