libcore_a_SOURCES += \
    %D%/fold.c \
    %D%/keys.c \
    %D%/keys.h \
    %D%/messages.c \
    %D%/messages.h \
    %D%/names.c \
    %D%/names.h \
    %D%/plan.c \
    %D%/plan.h \
    %D%/query.c \
    %D%/query.h \
    %D%/saved-walls.c \
    %D%/selection.c \
    %D%/selection.h \
    %D%/tree-sort.c \
    %D%/tree.c \
    %D%/tree.h \
    %D%/views.c \
    %D%/views.h \
    %D%/walls.c
