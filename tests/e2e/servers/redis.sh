#!/bin/bash
# For Redis and for Valkey.
# shellcheck source=servers/common.sh disable=SC2016
. "${0%/*}/common.sh"

ask() {
  redis-cli -h "$ADDRESS" "$@"
}

for user in "--user=$SERVER" $OPENSHIFT; do
  data=--volume=data-${user//[^a-z0-9]/}:/data
  start "$user" "$data" "$IMAGE"
  is OK client redis-cli -h "$ADDRESS" set key value
  stops_cleanly
  start "$user" "$data" "$IMAGE" "$SERVER-server" --maxmemory 50mb
  is value ask get key
done

# A pod's `command:` bypasses the entrypoint.
start --entrypoint="$SERVER-server" "$IMAGE" --appendonly yes
is PONG ask ping
start --env='PASSWORD=a b$c' "$IMAGE" sh -c 'exec redis-server --requirepass "$PASSWORD"'
says NOAUTH ask ping
is PONG inside sh -c 'REDISCLI_AUTH=$PASSWORD redis-cli ping | grep PONG || exit 1'

echo 'maxclients 123' >plain.conf
echo 'Protected-Mode yes' >protected.conf
start --volume="$PWD:/settings:ro" "$IMAGE" /settings/plain.conf --port 6400
says 123 ask -p 6400 config get maxclients
start --volume="$PWD:/settings:ro" "$IMAGE" "$SERVER-server" /settings/protected.conf
says DENIED ask ping

# Docker makes a missing folder of the host for root alone.
does_not_start 'give the folder to user 999' --volume="$PWD/roots:/data" "$IMAGE"
launch --user=0 --volume="$PWD/roots:/data" "$IMAGE"
becomes_healthy
is OK ask save
is 999 stat --format=%u roots/dump.rdb
says 'RDB looks OK' inside redis-check-rdb /data/dump.rdb
