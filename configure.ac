AC_PREREQ([2.69])
AC_INIT([thapi-print], [1.0])
AC_CONFIG_SRCDIR([src/base/common.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
dnl The default has u, of which ar warns.
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config (Debian: pkg-config) is missing])])
AM_GNU_GETTEXT([external])
AM_GNU_GETTEXT_REQUIRE_VERSION([0.19.8])

dnl THAPI_MISSING(WHAT, DEBIAN-PACKAGE): all that is missing is reported at the end, together.
missing=
AC_DEFUN([THAPI_MISSING], [missing="$missing
  $1 (Debian: $2)"])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.56], [], [THAPI_MISSING([GLib 2.56], [libglib2.0-dev])])
PKG_CHECK_MODULES([JSON], [json-c >= 0.14], [], [THAPI_MISSING([json-c 0.14], [libjson-c-dev])])
PKG_CHECK_MODULES([GSL], [gsl >= 2.3], [], [THAPI_MISSING([GSL], [libgsl-dev])])
PKG_CHECK_MODULES([ELF], [libdw libelf], [], [THAPI_MISSING([elfutils], [libdw-dev])])
PKG_CHECK_MODULES([ZLIB], [zlib], [], [THAPI_MISSING([zlib], [zlib1g-dev])])
AC_CHECK_HEADER([level_zero/zes_api.h], [], [THAPI_MISSING([Level Zero headers], [libze-dev])])
AC_CHECK_HEADER([libiberty/demangle.h], [], [THAPI_MISSING([libiberty], [libiberty-dev])])
AC_CHECK_HEADER([readline/readline.h], [], [THAPI_MISSING([readline], [libreadline-dev])],
                [#include <stdio.h>])

AC_ARG_WITH([babeltrace],
            [AS_HELP_STRING([--without-babeltrace], [leave out the libbabeltrace2 reader])])
AS_IF([test "$with_babeltrace" != no],
      [PKG_CHECK_MODULES([BABELTRACE], [babeltrace2 >= 2.0],
                         [AC_DEFINE([HAVE_BABELTRACE], [1], [Has the libbabeltrace2 reader.])],
                         [THAPI_MISSING([babeltrace2], [libbabeltrace2-dev])])])
AM_CONDITIONAL([HAVE_BABELTRACE], [test "$with_babeltrace" != no])

dnl What `make static` links. The archives are looked for only then.
STATIC_LIBS=`$PKG_CONFIG --static --libs glib-2.0 json-c gsl libdw libelf zlib 2>/dev/null`
AC_SUBST([STATIC_LIBS])
dnl The empty comments hide these lines from config.status, which would turn them into definitions.
AH_BOTTOM([#ifdef STATIC_PROGRAM
#/**/undef HAVE_BABELTRACE
#/**/undef HAVE_MPI
#/**/undef HAVE_SAMPLER
#endif])

AC_DEFINE([HAVE_SAMPLER], [1], [Has thapi-sample.])
m4_include([src/sample/configure.m4])
m4_include([src/mpi/configure.m4])

PKG_CHECK_MODULES([CHECK], [check >= 0.12], [have_check=yes],
                  [AC_MSG_WARN([Check (Debian: check) is missing: unit tests will not be built])])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these packages are missing:$missing])])

AC_CONFIG_FILES([Makefile po/Makefile.in])
AC_OUTPUT

dnl So that ./configure exists in a clone, git keeps one of two lines, which makes the whole script
dnl and runs it. A plain autoconf must not replace that file, so here it writes the same two lines.
m4_ifndef([THAPI_WHOLE_SCRIPT],
          [m4_builtin([divert], [0])[. "$(dirname "$0")/scripts/configure.sh"
]m4_builtin([m4exit])])
