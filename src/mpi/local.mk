if HAVE_MPI
bin_PROGRAMS += thapi-print-mpi
endif
thapi_print_mpi_SOURCES = %D%/main.c %D%/transport.c %D%/transport.h
thapi_print_mpi_CPPFLAGS = $(AM_CPPFLAGS) $(MPI_CFLAGS)
thapi_print_mpi_LDADD = $(core_libs) $(MPI_LIBS)
