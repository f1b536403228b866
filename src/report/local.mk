libcore_a_SOURCES += \
    %D%/csv.c \
    %D%/json.c \
    %D%/markup.c \
    %D%/print.c \
    %D%/print.h \
    %D%/report.c \
    %D%/report.h \
    %D%/text.c
