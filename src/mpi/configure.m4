dnl thapi-print-mpi is built if MPI is found: from MPI_CFLAGS and MPI_LIBS, in the compiler itself
dnl (CC=mpicc, or Cray's cc), or through pkg-config.
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build thapi-print-mpi])])
AC_ARG_VAR([MPI_CFLAGS], [C compiler flags for MPI])
AC_ARG_VAR([MPI_LIBS], [linker flags for MPI])

AC_DEFUN([THAPI_TRY_MPI], [
    saved_CFLAGS=$CFLAGS saved_LIBS=$LIBS
    CFLAGS="$CFLAGS $MPI_CFLAGS" LIBS="$MPI_LIBS $LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return MPI_Init(0, 0);])], [have_mpi=yes])
    CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS])

have_mpi=no
AS_IF([test "$with_mpi" != no], [
    AC_MSG_CHECKING([for MPI])
    THAPI_TRY_MPI
    AS_IF([test -z "$MPI_CFLAGS$MPI_LIBS"], [
        for module in mpi-c mpich ompi-c mpi; do
            AS_IF([test $have_mpi = no && $PKG_CONFIG --exists $module], [
                MPI_CFLAGS=`$PKG_CONFIG --cflags $module`
                MPI_LIBS=`$PKG_CONFIG --libs $module`
                THAPI_TRY_MPI])
        done])
    AC_MSG_RESULT([$have_mpi])])
AS_IF([test $have_mpi = yes], [AC_DEFINE([HAVE_MPI], [1], [Has thapi-print-mpi.])],
      [test "$with_mpi" = yes], [THAPI_MISSING([MPI], [libmpich-dev])])
AM_CONDITIONAL([HAVE_MPI], [test $have_mpi = yes])
