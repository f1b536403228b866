# `make check TESTS_ONLY="shell unit"` runs some of the files; see tests/run.py.
check-local: $(check_PROGRAMS)
	THAPI_BUILD=$(abs_builddir) python3 $(srcdir)/%D%/run.py $(TESTS_ONLY)

EXTRA_DIST += %D%/run.py %D%/cli %D%/traces examples
