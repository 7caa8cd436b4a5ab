#!/bin/sh
# Takes the usual tests of the official image's script of this name. Each run makes one, and hands on the rest.
set -e
client="mariadb --defaults-extra-file=/var/lib/mysql/.my-healthcheck.cnf --skip-ssl --protocol=socket --skip-column-names"
case "$1" in
  --connect | --innodb_initialized)
    # A server only takes TCP connections once InnoDB is ready. Data from elsewhere has no account for this check, and
    # then a refused login is answer enough.
    $client --execute='SELECT @@skip_networking' 2> /dev/null | grep -qx 0 ||
      listening mariadb-admin --no-defaults --skip-ssl --silent '--host={host}' '--port={port}' ping > /dev/null
    ;;
  --innodb_buffer_pool_loaded)
    $client --execute="SHOW STATUS LIKE 'innodb_buffer_pool_load_status'" | grep -q 'load completed'
    ;;
  --su-mysql | --su=mysql | --mariadbupgrade) ;;
  *)
    echo "healthcheck.sh: '$1' is not among --connect, --innodb_initialized and --innodb_buffer_pool_loaded" >&2
    exit 1
    ;;
esac
shift
if [ $# -gt 0 ]; then
  exec "$0" "$@"
fi
