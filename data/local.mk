dist_sysconf_DATA = %D%/thapirc

# $(embed) NAME < FILE prints C source that holds the file as the string NAME.
embed = $(SHELL) $(srcdir)/%D%/embed.sh
EXTRA_DIST += %D%/embed.sh

# Not thapirc.c: in the source folder, make would link thapirc from that.
nodist_libcore_a_SOURCES += %D%/builtin-rc.c
CLEANFILES += %D%/builtin-rc.c
%D%/builtin-rc.c: $(srcdir)/%D%/thapirc
	$(AM_V_GEN)$(MKDIR_P) %D% && $(embed) builtin_thapirc < $(srcdir)/%D%/thapirc > $@

include data/page/local.mk
