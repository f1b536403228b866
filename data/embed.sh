#!/bin/sh
# embed.sh NAME < FILE: print C source that holds the file as the string NAME.
set -e
echo "extern const char $1[];"
echo "const char $1[] = {"
od -A n -v -t x1 | sed "s/ \([0-9a-f][0-9a-f]\)/'\\\\x\1',/g"
echo "0};"
