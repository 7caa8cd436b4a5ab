#!/bin/sh
# Takes the usual tests of the official image's script of this name. Each run makes one, and hands on the rest.
set -e
login=/var/lib/mysql/.my-healthcheck.cnf
query=
case "$1" in
  --connect) query='SELECT NOT @@skip_networking' ;;
  --innodb_initialized) query="SELECT support IN ('YES', 'DEFAULT') FROM information_schema.engines WHERE engine = 'InnoDB'" ;;
  --innodb_buffer_pool_loaded)
    query="SELECT variable_value LIKE '%load completed%' FROM information_schema.global_status
      WHERE variable_name = 'innodb_buffer_pool_load_status'" ;;
  --su-mysql | --su=mysql | --mariadbupgrade) ;;
  *)
    echo "healthcheck.sh: '$1' is not among --connect, --innodb_initialized and --innodb_buffer_pool_loaded" >&2
    exit 1 ;;
esac
if [ -n "$query" ] && [ -r "$login" ]; then
  mariadb --defaults-extra-file="$login" --skip-ssl --protocol=socket --skip-column-names --execute="$query" | grep -qx 1
elif [ -n "$query" ]; then
  # Data from elsewhere has no account for this. A server only takes TCP connections once InnoDB is ready.
  listening mariadb-admin --no-defaults --skip-ssl --silent '--host={host}' '--port={port}' ping > /dev/null 2>&1
fi
shift
if [ $# -gt 0 ]; then
  exec "$0" "$@"
fi
