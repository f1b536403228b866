# `make static`. The files that ask what a build has, or where it is, are compiled again, and hide
# their namesakes in the archive.
EXTRA_PROGRAMS += static/thapi-print
CLEANFILES += static/thapi-print
static_thapi_print_SOURCES = src/commands/main.c src/commands/cmd-scripts.c \
    src/commands/script.c src/trace/reader.c %D%/static-libc.c
static_thapi_print_CPPFLAGS = $(AM_CPPFLAGS) -DSTATIC_PROGRAM -USYSCONFDIR -DSYSCONFDIR='"/etc"'
static_thapi_print_LDFLAGS = -static -s
static_thapi_print_LDADD = libcore.a $(LIBINTL) -liberty -lreadline -ltinfo $(STATIC_LIBS)

static: static/thapi-print$(EXEEXT)
.PHONY: static

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = %D%/bash-completion/thapi-print

installcheck-local:
	cd / && $(DESTDIR)$(bindir)/thapi-print -functions $(abs_srcdir)/examples/energy-phases | \
	    grep '900 J.*dgemm'

EXTRA_DIST += %D%/spack/package.py .ci .clang-format .clang-tidy

# A tarball needs no autotools, so it gets the whole script. See the end of configure.ac.
dist-hook:
	if test -f $(srcdir)/build-aux/configure; then \
	    rm -f $(distdir)/configure && cp $(srcdir)/build-aux/configure $(distdir)/configure; \
	fi
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +
