include %D%/unit/local.mk

# Builds what the tests need, and runs none.
check-programs: $(check_PROGRAMS) $(check_LIBRARIES) $(check_DATA)
.PHONY: check-programs

# `make check TESTS_ONLY="shell unit"` runs some of the files; see tests/run.py.
check-local: check-programs
	THAPI_BUILD=$(abs_builddir) python3 $(srcdir)/%D%/run.py $(TESTS_ONLY)

# `make tidy` runs clang-tidy on every source, and `make src/base/units.c.tidy` on one.
tidy:
	@$(MAKE) $(AM_MAKEFLAGS) $$(cd $(srcdir) && find src tests bench -name '*.c' | sed 's/$$/.tidy/')
%.c.tidy: %.c config.h
	@clang-tidy --quiet $< -- -std=gnu11 $(DEFS) -I. $(tests_unit_unit_CPPFLAGS) $(MPI_CFLAGS)
.PHONY: tidy

EXTRA_DIST += %D%/README.md %D%/run.py %D%/leaks.supp %D%/races.supp %D%/cli %D%/traces examples quickstart scripts

include tests/driver/local.mk
include tests/fuzz/local.mk
