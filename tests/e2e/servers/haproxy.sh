#!/bin/bash
# shellcheck source=servers/common.sh
. "${0%/*}/common.sh"
mkdir settings
cp "$DEFINITIONS/haproxy/example.cfg" settings/haproxy.cfg
mounted=--volume=$PWD/settings:/usr/local/etc/haproxy/mine:ro

start "$OPENSHIFT" --volume="$PWD/settings/haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro" "$IMAGE"
is hello curl --fail --silent "$ADDRESS:8080"
comes_to_say 'Loading success' docker logs $NAME
comes_to_say 'Connect from' docker logs $NAME
stops_cleanly

# With `daemon`, only -db keeps the container up, and only -W gives a master that reloads.
sed -i 's/^global/&\n    daemon\n    stats socket :9999 level admin/' settings/haproxy.cfg
start "$mounted" "$IMAGE" haproxy -f /usr/local/etc/haproxy/mine/haproxy.cfg
comes_to_say 'Loading success' docker logs $NAME
bash -c "exec 3<>/dev/tcp/$ADDRESS/9999 && echo 'show ssl ca-file' >&3 && cat <&3" | grep -E '@system-ca - [0-9]{3} cert'
sed -i 's/hello/reloaded/' settings/haproxy.cfg
docker kill --signal=HUP $NAME >/dev/null
comes_to_say reloaded curl --silent "$ADDRESS:8080"
stops_cleanly

says 'HAProxy version' docker run --rm "$IMAGE" -v
does_not_start /usr/local/etc/haproxy/haproxy.cfg "$IMAGE"
