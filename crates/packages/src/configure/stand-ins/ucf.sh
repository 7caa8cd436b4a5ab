#!/bin/sh
# Stands in for `ucf NEW DESTINATION`. On a new system there is nothing to merge.

for word; do
  case $word in -p | --purge) exit ;; esac
  new=$destination
  destination=$word
done
cp -p "$new" "$destination"
