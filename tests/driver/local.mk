# A shared object. Automake builds one only through libtool, so it passes for a program.
check_PROGRAMS += %D%/libze_test.so
%C%_libze_test_so_SOURCES = %D%/driver.c
%C%_libze_test_so_CFLAGS = $(AM_CFLAGS) -fPIC
%C%_libze_test_so_LDFLAGS = -shared
