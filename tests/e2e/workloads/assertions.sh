#!/bin/bash
# Assertions for scripts. Each failure ends the script, and names its line.
set -eEuo pipefail
trap 'echo "${BASH_SOURCE[0]}:$LINENO failed: $BASH_COMMAND" >&2' ERR

fail() {
  echo "line ${BASH_LINENO[-2]}: $*" >&2
  exit 1
}

# says TEXT COMMAND...: it succeeds, and TEXT is in its output.
says() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} failed: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not say '$1': $output"
}

# refuses TEXT COMMAND...: it fails, and TEXT is in its output.
refuses() {
  local output
  ! output=$("${@:2}" 2>&1) || fail "${*:2} succeeded: $output"
  [[ $output == *"$1"* ]] || fail "${*:2} did not fail with '$1': $output"
}

# comes_to_say TEXT COMMAND...: sooner or later, TEXT is in its output.
comes_to_say() {
  local output limit=$((SECONDS + 240))
  until output=$("${@:2}" 2>&1 || true) && [[ $output == *"$1"* ]]; do
    ((SECONDS < limit)) || fail "${*:2} never said '$1': $output"
    sleep 0.5
  done
}
