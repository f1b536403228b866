bin_PROGRAMS += thapi-sample
thapi_sample_SOURCES = \
    %D%/command.c \
    %D%/command.h \
    %D%/main.c \
    %D%/probe.c \
    %D%/probe.h \
    %D%/rapl.c \
    %D%/record.c \
    %D%/record.h \
    %D%/sampler.c \
    %D%/sampler.h \
    %D%/summary.c \
    %D%/summary.h \
    %D%/sysman.c \
    %D%/team.c \
    %D%/team.h \
    %D%/writer.c \
    %D%/writer.h
thapi_sample_LDADD = libcore.a $(GLIB_LIBS) $(LIBINTL) $(DL_LIBS) -lm
dist_man1_MANS = doc/thapi-sample.1
