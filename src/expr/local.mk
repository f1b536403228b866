libcore_a_SOURCES += \
    %D%/expr-eval.c \
    %D%/expr-parse.c \
    %D%/expr-tree.h \
    %D%/expr.c \
    %D%/expr.h \
    %D%/qualifiers.c \
    %D%/qualifiers.h
