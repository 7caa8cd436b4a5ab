#!/bin/bash
# What the scripts of both databases need.
# shellcheck source=servers/common.sh disable=SC2016
. "${BASH_SOURCE[0]%/*}/common.sh"
export AWKWARD='a'\''b"c\d$e;f`g =%_é' SECRET='hunter2'\''"\$x;`y` #é'
export INIT=--volume=$PWD/init:/docker-entrypoint-initdb.d:ro

# Files that insert 1 to 5 into `steps`, in each format.
write_init_files() {
  mkdir init
  printf '\357\273\277CREATE TABLE steps (at serial, n int);\r\nINSERT INTO steps (n) VALUES (1);\r\n' >init/10-plain.SQL
  echo 'INSERT INTO steps (n) VALUES (2);' | gzip >init/20.sql.gz
  echo 'INSERT INTO steps (n) VALUES (3);' | xz >init/30.sql.xz
  echo 'INSERT INTO steps (n) VALUES (4);' | zstd >init/40.sql.zst
  printf '#!/usr/bin/env bash\nset -e\n\n%s <<-END\n\tINSERT INTO steps (n) VALUES (5);\nEND\n' "$1" >init/50.sh
  echo 'It is not run.' >init/README.md
}

# failed_starts_leave_nothing FLAG...: each fault stops the start, and the volume stays fit for another.
failed_starts_leave_nothing() {
  echo 'SELECT nonsense;' >init/60.sql
  does_not_start 'its data was not kept' "$@" "$INIT" "$IMAGE"
  rm init/60.sql
  echo 'for name in a b; do :; done' >init/60.sh
  does_not_start 60.sh "$@" "$INIT" "$IMAGE"
  printf '#!/bin/sh\nsleep 1000\n' >init/60.sh
  launch "${HARDENED[@]}" "$@" "$INIT" "$IMAGE"
  comes_to_say "running '/docker-entrypoint-initdb.d/60.sh'" docker logs $NAME
  is starting state Health.Status
  never_shows hunter2
  refuses 'refused' bash -c ": </dev/tcp/$ADDRESS/$PORT"
  docker kill $NAME >/dev/null
  rm init/60.sh
}

# other_versions_are_refused VOLUME VERSION_FILE OTHER FLAG...
other_versions_are_refused() {
  local folder before
  folder=$(volume "$1")
  echo "$3" >"$folder/$2"
  before=$(snapshot "$folder")
  does_not_start "is of version '$3'" "${@:4}" "$IMAGE"
  refuses "is of version '$3'" docker run --rm --user=0 "${@:4}" "$IMAGE"
  is "$before" snapshot "$folder"
  rm "$folder/$2"
  before=$(snapshot "$folder")
  does_not_start 'neither empty nor' "${@:4}" "$IMAGE"
  is "$before" snapshot "$folder"
}
