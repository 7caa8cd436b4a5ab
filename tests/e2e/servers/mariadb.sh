#!/bin/bash
# shellcheck source=servers/databases.sh disable=SC2016
. "${0%/*}/databases.sh"
PORT=3306 DATA=/var/lib/mysql

# ask USER STATEMENT [DATABASE]
ask() {
  client mariadb --host="$ADDRESS" --user="$1" --skip-column-names --raw --execute="$2" "${@:3}"
}

write_init_files 'mariadb -uroot "$MYSQL_DATABASE"'
printf '%s\r\n' "$SECRET" >secret
settings=(--volume=data:"$DATA" --volume="$PWD/secret:/secret:ro" --env=MYSQL_ROOT_PASSWORD_FILE=/secret
  --env=MARIADB_USER="$AWKWARD" --env=MARIADB_PASSWORD="$SECRET" --env=MARIADB_DATABASE="$AWKWARD")
WITH=(MYSQL_PWD="$SECRET")
failed_starts_leave_nothing "${settings[@]}"
start "${settings[@]}" "$INIT" "$IMAGE" --log-bin=changes --server-id=1 --general-log --sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES
is 12345 ask "$AWKWARD" "SELECT GROUP_CONCAT(n ORDER BY at SEPARATOR '') FROM steps" "$AWKWARD"
is 'root@%,root@localhost' ask root "SELECT GROUP_CONCAT(user, '@', host ORDER BY host) FROM mysql.global_priv WHERE user = 'root'"
never_shows hunter2
grep --recursive --files-with-matches -e hunter2 -e 68756e74657232 "$(volume data)" && fail 'the data folder holds the password'
inside sh -c 'healthcheck.sh --connect --innodb_initialized'
says 'CREATE TABLE' client mariadb-dump --host="$ADDRESS" --user=root "$AWKWARD"
says 'is alive' inside sh -c 'mysqladmin ping -uroot -p"$MARIADB_PASSWORD"'
WITH=()
refuses 'Access denied' ask root 'SELECT 1' --skip-ssl
stops_cleanly

# A restart runs nothing again, and takes no new password.
WITH=(MYSQL_PWD="$SECRET")
start --volume=data:"$DATA" --env=MARIADB_ROOT_PASSWORD=other "$INIT" "$IMAGE" mysqld --max-connections=23 --log-bin=changes
is $'5\t23' ask root 'SELECT COUNT(*), @@max_connections FROM steps' "$AWKWARD"
# A full dump from another server does the same to this account.
ask root "SET PASSWORD FOR healthcheck@localhost = PASSWORD('other')"
inside healthcheck.sh --connect
stops_cleanly
other_versions_are_refused data mariadb_upgrade_info 10.11.6-MariaDB --volume=data:"$DATA" --env=MARIADB_AUTO_UPGRADE=1

# The hash is that of "example".
WITH=(MYSQL_PWD=example)
settings=("$OPENSHIFT" --volume=any:"$DATA" --env=MARIADB_INITDB_SKIP_TZINFO=1)
start "${settings[@]}" --env='MARIADB_ROOT_PASSWORD_HASH=*57237BB49761F29AB9724BA084E811D70C12393D' "$IMAGE" --datadir=$DATA/inner
ask root 'CREATE DATABASE kept'
refuses 'Access denied' inside mariadb -uroot -e 'SELECT 1'
stops_cleanly
start "${settings[@]}" "$IMAGE" --datadir=$DATA/inner
says kept ask root 'SHOW DATABASES'
does_not_start 'says no' --env=MARIADB_ALLOW_EMPTY_ROOT_PASSWORD=no --env=MARIADB_INITDB_SKIP_TZINFO=1 "$IMAGE"

# Replicas must get neither a failed start's changes, nor their password into the log.
settings=(--env=MARIADB_ROOT_PASSWORD=example --env=MARIADB_INITDB_SKIP_TZINFO=1 --env=MARIADB_REPLICATION_USER=copy)
primary=("${settings[@]}" --env=MARIADB_REPLICATION_PASSWORD="$SECRET" --env=MARIADB_DATABASE=shop --volume=logs:/var/log/mysql "$INIT"
  "$IMAGE" --log-bin=/var/log/mysql/changes --server-id=1)
echo 'SELECT nonsense;' >init/60.sql
does_not_start 'its data was not kept' "${primary[@]}"
rm init/60.sql
does_not_start 'the binary log has changes of other data' "${primary[@]}"
rm -r "$(volume logs)"/changes*
start "${primary[@]}"
docker rename $NAME primary
settings+=(--env=MARIADB_MASTER_HOST="$ADDRESS")
does_not_start 'at most 96 bytes' "${settings[@]}" --env=MARIADB_REPLICATION_PASSWORD="$(printf '%097d' 0)" "$IMAGE"
start "${settings[@]}" --env=MARIADB_REPLICATION_PASSWORD="$SECRET" "$IMAGE" --server-id=2
comes_to_say 1,2,3,4,5 ask root 'SELECT GROUP_CONCAT(n ORDER BY at) FROM shop.steps'
docker rm --force primary >/dev/null

mkdir debians
docker run --rm --volume="$PWD/debians:/data" localhost/debians sh -ec "
  echo \"FLUSH PRIVILEGES; GRANT ALL ON *.* TO old IDENTIFIED BY 'old'; CREATE DATABASE old; CREATE TABLE old.old SELECT 42 n;\" |
    tr ';' '\n' | sed '/./s/\$/;/' > /tmp/more.sql
  mariadb-install-db --user=mysql --datadir=/data --skip-test-db --extra-file=/tmp/more.sql" >/dev/null
WITH=(MYSQL_PWD=old)
launch --user=0 --volume="$PWD/debians:$DATA" "$IMAGE"
becomes_healthy
is 42 ask old 'SELECT n FROM old.old'
stops_cleanly
