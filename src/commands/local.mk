libcore_a_SOURCES += \
    %D%/analyzer.c \
    %D%/analyzer.h \
    %D%/cmd-compare.c \
    %D%/cmd-counters.c \
    %D%/cmd-filters.c \
    %D%/cmd-metrics.c \
    %D%/cmd-output.c \
    %D%/cmd-pictures.c \
    %D%/cmd-records.c \
    %D%/cmd-scripts.c \
    %D%/cmd-summaries.c \
    %D%/cmd-traces.c \
    %D%/cmd-views.c \
    %D%/command-line.c \
    %D%/command-line.h \
    %D%/command.c \
    %D%/command.h \
    %D%/complete.c \
    %D%/script.c \
    %D%/script.h \
    %D%/settings.c \
    %D%/settings.h \
    %D%/shell.c \
    %D%/shell.h

bin_PROGRAMS += thapi-print
thapi_print_SOURCES = %D%/main.c
thapi_print_LDADD = $(core_libs)
