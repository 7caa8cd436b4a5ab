#!/bin/sh
# A credential helper that does what the test has written down.
# shellcheck source=/dev/null
. "$SCRIPT"
