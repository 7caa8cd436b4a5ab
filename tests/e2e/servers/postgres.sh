#!/bin/bash
# shellcheck source=servers/databases.sh disable=SC2016
. "${0%/*}/databases.sh"
PORT=5432 DATA=/var/lib/postgresql/data

ask() {
  client psql --host="$ADDRESS" --no-align --tuples-only --quiet --command="$1"
}

write_init_files 'psql -v ON_ERROR_STOP=1 --username "$POSTGRES_USER"'
cat >init/55.sh <<'END'
mkdir "$PGDATA/more"
echo 'work_mem = 7MB' > "$PGDATA/more/memory.conf"
echo "include_dir '$PGDATA/more'" >> /var/lib/postgresql/data/postgresql.conf
pg_ctl restart
END
printf '%s\r\n' "$SECRET" >secret
settings=(--volume=data:"$DATA" --volume="$PWD/secret:/secret:ro" --env=POSTGRES_PASSWORD_FILE=/secret
  --env=POSTGRES_USER="$AWKWARD" --env=POSTGRES_DB="$AWKWARD")
WITH=(PGUSER="$AWKWARD" PGDATABASE="$AWKWARD" PGPASSWORD="$SECRET")
failed_starts_leave_nothing "${settings[@]}"
start "${settings[@]}" "$INIT" "$IMAGE" -c log_statement=all
is 12345 ask "SELECT string_agg(n::text, '' ORDER BY at) FROM steps"
is 'a A b B' ask "SELECT string_agg(word, ' ' ORDER BY word) FROM unnest('{B,a,A,b}'::text[]) word"
is 'f|t|127.0.0.1' ask "CREATE EXTENSION pgcrypto; SELECT pg_jit_available(), 'ä' < 'b' COLLATE \"de-x-icu\", inet '127.0.0.1'"
is 7MB ask 'SHOW work_mem'
never_shows hunter2
says 'COPY public.steps' client pg_dump --host="$ADDRESS"
says 'accepting' inside sh -c 'pg_isready -U "$POSTGRES_USER" || exit 1'
WITH+=(PGPASSWORD=wrong)
refuses 'password authentication failed' ask 'SELECT 1'
stops_cleanly

# A restart runs nothing again, and takes no new password.
WITH+=(PGPASSWORD="$SECRET")
start --volume=data:"$DATA" --env=POSTGRES_PASSWORD=other "$INIT" "$IMAGE" postgres -c max_connections=23
[[ $(docker logs $NAME 2>&1) != *FATAL* ]] || fail 'the health check fills the log with errors'
is '5|23' ask "SELECT count(*), current_setting('max_connections') FROM steps"
stops_cleanly
other_versions_are_refused data PG_VERSION 16 --volume=data:"$DATA" --env=POSTGRES_PASSWORD=example

WITH=()
settings=("$OPENSHIFT" --volume=any:"$DATA" --env=POSTGRES_HOST_AUTH_METHOD=trust)
start "${settings[@]}" --env="POSTGRES_INITDB_ARGS=--data-checksums --locale='C.UTF-8'" --env=POSTGRES_INITDB_WALDIR=/run/postgresql/wal \
  --volume=wal:/run/postgresql "$IMAGE"
is 'on|C.UTF-8' ask "CREATE TABLE kept (); SELECT current_setting('data_checksums'), datcollate FROM pg_database LIMIT 1"
says accepting inside pg_isready
stops_cleanly
start "${settings[@]}" --volume=wal:/run/postgresql "$IMAGE"
is 0 ask 'SELECT count(*) FROM kept'
says 'postgres (PostgreSQL) 17' docker run --rm "$IMAGE" --version

# Debian's own tools give the folder another uid, and keep its settings elsewhere.
mkdir debians
docker run --rm --volume="$PWD/debians:/data" --env=LANG=C.UTF-8 localhost/debians sh -ec "
  pg_createcluster --datadir=/data/main 17 main -o ssl=off --start
  echo 'local all all trust' > /etc/postgresql/17/main/pg_hba.conf && pg_ctlcluster 17 main reload && sleep 1
  psql -U postgres -c \"ALTER ROLE postgres PASSWORD 'old'; CREATE TABLE old AS SELECT 42 n\"
  pg_ctlcluster 17 main stop" >/dev/null
WITH=(PGPASSWORD=old)
does_not_start 'start the container once as root' --volume="$PWD/debians/main:$DATA" "$IMAGE"
launch --user=0 --volume="$PWD/debians/main:$DATA" "$IMAGE"
becomes_healthy
is 42 ask 'SELECT n FROM old'
is 999 stat --format=%u debians/main/global/pg_control
stops_cleanly
