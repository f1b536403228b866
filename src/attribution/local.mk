libcore_a_SOURCES += \
    %D%/activity.c \
    %D%/activity.h \
    %D%/energy.c \
    %D%/energy.h \
    %D%/estimator.c \
    %D%/estimator.h \
    %D%/gauges.c \
    %D%/gauges.h \
    %D%/lag.c \
    %D%/lag.h \
    %D%/meters.c \
    %D%/meters.h \
    %D%/unions.c \
    %D%/unions.h \
    %D%/solver.c \
    %D%/solver.h \
    %D%/split.c \
    %D%/split.h
