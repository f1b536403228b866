# One Makefile, with a fragment per folder. Only po/ recurses, since gettext brings its own rules.
SUBDIRS = . po

AM_CPPFLAGS = -I$(srcdir)/src $(GLIB_CFLAGS) $(JSON_CFLAGS) $(GSL_CFLAGS) $(ELF_CFLAGS) \
    $(ZLIB_CFLAGS) $(BABELTRACE_CFLAGS) \
    -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56 \
    -DLOCALEDIR='"$(localedir)"' -DSYSCONFDIR='"$(sysconfdir)"'
# Packing neighbouring fields into vectors stalls the per-event code on store forwarding.
AM_CFLAGS = -std=gnu11 -pthread -fno-tree-slp-vectorize -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
    -Wformat=2 -Wno-missing-field-initializers
AM_LDFLAGS = -Wl,--as-needed

# The programs and the tests link the same archive.
noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
nodist_libcore_a_SOURCES =
core_libs = libcore.a $(BABELTRACE_LIBS) $(JSON_LIBS) $(GSL_LIBS) $(ELF_LIBS) $(ZLIB_LIBS) \
    $(GLIB_LIBS) $(LIBINTL) -liberty -lreadline -lm

bin_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

include src/base/local.mk
include src/expr/local.mk
include src/trace/local.mk
include src/profile/local.mk
include src/backends/local.mk
include src/attribution/local.mk
include src/experiment/local.mk
include src/query/local.mk
include src/metrics/local.mk
include src/report/local.mk
include src/analysis/local.mk
include src/commands/local.mk
include data/local.mk
include src/sample/local.mk
include src/mpi/local.mk
include packaging/local.mk
include doc/local.mk
include tests/local.mk
include bench/local.mk
