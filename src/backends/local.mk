libcore_a_SOURCES += \
    %D%/backend.h \
    %D%/calls.c \
    %D%/calls.h \
    %D%/itt.c \
    %D%/loader.c \
    %D%/mpi.c \
    %D%/powercap.c \
    %D%/table.c \
    %D%/ze/appends.c \
    %D%/ze/clock.c \
    %D%/ze/clock.h \
    %D%/ze/memory.c \
    %D%/ze/memory.h \
    %D%/ze/objects.c \
    %D%/ze/result-names.c \
    %D%/ze/results.c \
    %D%/ze/sampling.c \
    %D%/ze/ze.c \
    %D%/ze/ze.h
