#!/bin/sh
# A credential helper that does what the test has written down.
. "$SCRIPT"
