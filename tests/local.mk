include %D%/unit/local.mk

# Builds what the tests need, and runs none.
check-programs: $(check_PROGRAMS) $(check_LIBRARIES) $(check_DATA)
.PHONY: check-programs

# `make check TESTS_ONLY="shell unit"` runs some of the files; see tests/run.py.
check-local: check-programs
	THAPI_BUILD=$(abs_builddir) python3 $(srcdir)/%D%/run.py $(TESTS_ONLY)

EXTRA_DIST += %D%/README.md %D%/run.py %D%/leaks.supp %D%/cli %D%/traces examples quickstart scripts

include tests/driver/local.mk
