# Needs clang, and CFLAGS with -fsanitize=fuzzer-no-link; .ci/sanitize makes such a build.
EXTRA_PROGRAMS += %D%/fuzz
%C%_fuzz_SOURCES = %D%/fuzz.h %D%/main.c %D%/fuzz-files.c %D%/fuzz-text.c
%C%_fuzz_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
%C%_fuzz_LDADD = $(core_libs)
CLEANFILES += %D%/fuzz
EXTRA_DIST += %D%/run.py %D%/seeds.py
