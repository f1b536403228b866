dnl thapi-sample opens the Level Zero loader at run time. Before glibc 2.34 that takes libdl.
AC_CHECK_LIB([dl], [dlopen], [DL_LIBS=-ldl])
AC_SUBST([DL_LIBS])
