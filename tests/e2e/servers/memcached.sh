#!/bin/bash
# shellcheck source=servers/common.sh
. "${0%/*}/common.sh"

ask() {
  bash -c "exec 3<>/dev/tcp/$ADDRESS/$1 && printf '$2quit\r\n' >&3 && cat <&3"
}

start "$IMAGE"
says $'VALUE a 0 5\r\nhello' ask 11211 'set a 0 0 5\r\nhello\r\nget a\r\n'
stops_cleanly

start "$OPENSHIFT" "$IMAGE" -m 32 -p 11300
says 'limit_maxbytes 33554432' ask 11300 'stats\r\n'
stops_cleanly

# memcached itself refuses to run as root.
launch --user=0 "$IMAGE"
becomes_healthy
