libcore_a_SOURCES += \
    %D%/base-metrics.c \
    %D%/catalog.c \
    %D%/metric-list.c \
    %D%/metric-list.h \
    %D%/metric.h \
    %D%/spec.c
