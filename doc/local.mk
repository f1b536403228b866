dist_man1_MANS += %D%/thapi-print.1

# The pages keep their places, so that their links hold when installed.
nobase_dist_doc_DATA = README.md NEWS \
    $(wildcard $(srcdir)/%D%/*.md $(srcdir)/%D%/*.png $(srcdir)/examples/*.thapi)
