#!/bin/bash
# shellcheck source=servers/common.sh disable=SC2016
. "${0%/*}/common.sh"

for user in --user=nginx $OPENSHIFT; do
  start "$user" "$IMAGE"
  says 'Welcome to nginx' curl --fail --silent "$ADDRESS:8080"
  comes_to_say '"GET / HTTP/1.1" 200' docker logs $NAME
  stops_cleanly
done
says 'nginx version' docker run --rm "$IMAGE" -v

# Templates lie behind links, as in a ConfigMap, and were saved on Windows.
mkdir -p templates/..data/parts
printf '\357\273\277server {\r\n  listen ${PORT};\r\n  include conf.d/parts/*.inc;\r\n}\r\n' >templates/..data/default.conf.template
echo 'location / { return 200 "$uri|$GREETING|$EMPTY|$host"; }' >templates/..data/parts/hello.inc.template
echo 'server { listen 9001; return "${PORT}"; }' >templates/..data/tcp.conf.stream-template
(cd templates && ln -s ..data/* .)
templated=(--volume="$PWD/templates:/etc/nginx/templates:ro" --env=PORT=9000 --env=EMPTY= --env='GREETING=a;$uri')
launch "$OPENSHIFT" "${templated[@]}" --env=host=hidden --env='NGINX_ENVSUBST_FILTER=^[A-Z]+$' "$IMAGE"
becomes_healthy
is "/here|a;/here||$ADDRESS" curl --fail --silent "$ADDRESS:9000/here"
is 9000 bash -c "cat </dev/tcp/$ADDRESS/9001"
refuses 'connect' curl --show-error --silent "$ADDRESS:8080"
docker restart $NAME >/dev/null
becomes_healthy
start "${templated[@]}" --tmpfs=/etc/nginx/conf.d --tmpfs=/etc/nginx/stream-conf.d "$IMAGE"
says /there curl --fail --silent "$ADDRESS:9000/there"
does_not_start 'mount a writable volume or a tmpfs' "${templated[@]}" "$IMAGE"

mkdir whole
echo 'pid /tmp/pid; events {} http { server { listen $PORT; return 200 whole; } }' >whole/nginx.conf.template
launch "$OPENSHIFT" --volume="$PWD/whole:/etc/nginx/templates" --env=NGINX_ENVSUBST_OUTPUT_DIR=/etc/nginx --env=PORT=80 "$IMAGE"
becomes_healthy
is whole curl --fail --silent "$ADDRESS"

# Another command is not prepared for, so the read-only root does not stop it.
is root docker run --rm --read-only "${templated[@]}" "$IMAGE" sh -c 'grep ^root: /etc/passwd | cut -d: -f1'

mkdir scripts
echo 'for name in a b; do :; done' >scripts/40-loop.sh
does_not_start 40-loop.sh --volume="$PWD/scripts:/docker-entrypoint.d" "$IMAGE"
