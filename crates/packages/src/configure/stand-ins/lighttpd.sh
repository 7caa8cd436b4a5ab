#!/bin/sh
# Stands in for lighty-enable-mod: a link to each named part of the configuration, whatever its number.

cd /etc/lighttpd/conf-available || exit
for name; do
  for file in [0-9][0-9]-"$name".conf; do
    [ -e "$file" ] && ln -sf "../conf-available/$file" ../conf-enabled/
  done
done
