libcore_a_SOURCES += \
    %D%/counter-list.c \
    %D%/counter-list.h \
    %D%/counter.c \
    %D%/counter.h \
    %D%/facts.c \
    %D%/facts.h \
    %D%/measures.c \
    %D%/measures.h \
    %D%/profile.c \
    %D%/profile.h \
    %D%/ramp.c \
    %D%/ramp.h \
    %D%/recorder.c \
    %D%/recorder.h
