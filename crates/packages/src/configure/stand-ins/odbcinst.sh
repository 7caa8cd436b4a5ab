#!/bin/sh
# Stands in for `odbcinst -i -d -f FILE`, which registers the drivers of that file.

if [ "$1 $2 $3" = "-i -d -f" ]; then
  { cat "$4" && echo; } >>/etc/odbcinst.ini
fi
