libcore_a_SOURCES += \
    %D%/cluster.c \
    %D%/cluster.h \
    %D%/deal.c \
    %D%/deal.h \
    %D%/experiment.c \
    %D%/experiment.h \
    %D%/host.c \
    %D%/host.h \
    %D%/join.c \
    %D%/join.h \
    %D%/pack-facts.c \
    %D%/pack-profile.c \
    %D%/pack.c \
    %D%/pack.h \
    %D%/rank-map.c \
    %D%/rank-map.h \
    %D%/snapshot-format.h \
    %D%/snapshot-read.c \
    %D%/snapshot-write.c \
    %D%/snapshot.h
