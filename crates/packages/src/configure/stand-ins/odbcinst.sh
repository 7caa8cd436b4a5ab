#!/bin/sh
# Stands in for `odbcinst -i -d -f FILE`, which registers the drivers of that file.

if [ "$1 $2 $3" = "-i -d -f" ]; then
  { grep -v '^[[:space:]]*$' "$4" | sed '1!s/^\[/UsageCount=1\n\n[/' && printf 'UsageCount=1\n\n'; } >>/etc/odbcinst.ini
fi
