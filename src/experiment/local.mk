libcore_a_SOURCES += \
    %D%/experiment.c \
    %D%/experiment.h \
    %D%/host.c \
    %D%/host.h \
    %D%/join.c \
    %D%/join.h \
    %D%/rank-map.c \
    %D%/rank-map.h
