check_PROGRAMS += %D%/timed
%C%_timed_SOURCES = %D%/timed.c

# `make bench BENCH="--quick loading"` passes options; see bench/run.py.
bench: all
	@$(MAKE) $(AM_MAKEFLAGS) -s check-programs
	@THAPI_BUILD=$(abs_builddir) python3 $(srcdir)/%D%/run.py $(BENCH)
.PHONY: bench

EXTRA_DIST += %D%/run.py %D%/figures.py %D%/inputs.py %D%/measure.py

clean-local: clean-bench
.PHONY: clean-bench
clean-bench:
	rm -rf %D%/inputs
