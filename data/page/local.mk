# Each file becomes a string named after it: flames.css is page_flames_css.
page_files = \
    %D%/colours.css \
    %D%/flames.css \
    %D%/flames.js \
    %D%/labels.js \
    %D%/report.css \
    %D%/report.html \
    %D%/tables.js \
    %D%/timeline.js

EXTRA_DIST += $(page_files)
nodist_libcore_a_SOURCES += %D%/files.c
CLEANFILES += %D%/files.c
%D%/files.c: $(page_files)
	$(AM_V_GEN)$(MKDIR_P) %D% && for file in $(page_files); do \
	    $(embed) page_$$(basename $$file | tr . _) < $(srcdir)/$$file || exit; \
	done > $@.tmp && mv $@.tmp $@
