#!/bin/sh
# Stands in for su and runuser. Scripts use them to test whether a user owns a folder, which it does not yet, or to
# make that user's data, which belongs to one machine.

exit 1
