#!/bin/bash
# What every script needs. They run beside a Docker that has the image $SERVER, in a folder of their own.
# shellcheck source=workloads/assertions.sh
. "${BASH_SOURCE[0]%/*}/../workloads/assertions.sh"
IMAGE=localhost/$SERVER
# Cgroups are named after containers' ids, so the name need not be unique on the machine.
NAME=server
HARDENED=(--read-only --cap-drop=ALL --security-opt=no-new-privileges)
export OPENSHIFT=--user=1000650000:0

on_exit() {
  (($?)) || return 0
  docker logs --tail=40 $NAME >&2 || true
}
trap on_exit EXIT

# is TEXT COMMAND...: it succeeds, and prints exactly TEXT.
is() {
  local output
  output=$("${@:2}") || fail "${*:2} failed: $output"
  [[ $output == "$1" ]] || fail "${*:2} printed '$output', and not '$1'"
}

state() {
  docker inspect --format "{{.State.$1}}" $NAME
}

# launch [FLAG...] IMAGE [ARGUMENT...]: a new container in place of the last one.
launch() {
  docker rm --force --volumes $NAME >/dev/null 2>&1 || true
  docker run --detach --name=$NAME --health-interval=200ms --health-retries=1000 "$@" >/dev/null
  ADDRESS=$(docker inspect --format '{{.NetworkSettings.IPAddress}}' $NAME)
  export ADDRESS
}

becomes_healthy() {
  local limit=$((SECONDS + 240))
  until [[ $(state Health.Status) == healthy ]]; do
    [[ $(state Running) == true ]] || fail "the container has ended"
    ((SECONDS < limit)) || fail "the container never became healthy: $(state Health.Log)"
    sleep 0.2
  done
}

# start [FLAG...] IMAGE [ARGUMENT...]: launches it with a read-only root and no capabilities, and waits for its health.
start() {
  launch "${HARDENED[@]}" "$@"
  becomes_healthy
}

stops_cleanly() {
  docker stop --time=120 $NAME >/dev/null
  is 0 state ExitCode
}

# does_not_start TEXT [FLAG...] IMAGE [ARGUMENT...]
does_not_start() {
  refuses "$1" timeout 240 docker run --rm "${HARDENED[@]}" "${@:2}"
}

inside() {
  docker exec --interactive $NAME "$@"
}

# client PROGRAM [ARGUMENT...]: runs in a container of its own, with the variables of the array WITH.
WITH=()
client() {
  docker run --rm --interactive --no-healthcheck "${WITH[@]/#/--env=}" "$IMAGE" "$@"
}

# never_shows SECRET: neither the log nor any process's arguments have it.
never_shows() {
  local shown
  shown=$(docker logs $NAME 2>&1 && grep --no-messages --no-filename --text '' /proc/[0-9]*/cmdline | tr '\0' ' ') || true
  [[ $shown == *'scratchkit-init -- '* && $shown != *"$1"* ]] || fail "the secret was shown, or nothing was"
}

# volume NAME: the folder of a named volume.
volume() {
  docker volume inspect --format '{{.Mountpoint}}' "$1"
}

# snapshot FOLDER: changes if any name, owner, mode or content does.
snapshot() {
  (cd "$1" && stat --format='%a %u' . && find . -mindepth 1 -maxdepth 1 | sort | tar --create --sort=name --files-from=-) | sha256sum
}

is UTC docker run --rm --entrypoint=date "$IMAGE" +%Z
refuses 'no shell' docker run --rm --interactive "$IMAGE" sh </dev/null
