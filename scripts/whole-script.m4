m4_define([THAPI_WHOLE_SCRIPT])dnl See the end of configure.ac.
