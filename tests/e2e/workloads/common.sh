#!/bin/bash
# What every script needs. They run on the cluster's node, whose address is $NODE, in a folder of their own.
# shellcheck source=workloads/assertions.sh
. "${BASH_SOURCE[0]%/*}/assertions.sh"
export KUBECONFIG=$PWD/kubeconfig
TOP=$PWD

on_exit() {
  (($?)) || return 0
  kubectl get pods >&2
  kubectl get events --field-selector type=Warning,reason!=MissingClusterDNS | tail -n 10 >&2
  for pod in $(kubectl get pods --output=name); do kubectl logs "$pod" --all-containers --tail=8 >&2 || true; done
}
trap on_exit EXIT

# daemon ADDRESS PORT COMMAND...: it ends with the sandbox.
daemon() {
  "${@:3}" </dev/null >"$TOP/daemon-$2.log" 2>&1 &
  comes_to_say IS_UP bash -c "cat '$TOP/daemon-$2.log' && : </dev/tcp/$1/$2 && echo IS_UP"
}

# certificate NAME [AUTHORITY]: NAME.crt and NAME.key, for the node and for localhost.
certificate() {
  local signer=()
  [[ -z ${2-} ]] || signer=(-CA "$2.crt" -CAkey "$2.key" -addext basicConstraints=CA:FALSE)
  openssl req -x509 -newkey rsa:2048 -nodes -keyout "$1.key" -out "$1.crt" -subj "/CN=$1" "${signer[@]}" \
    -addext "subjectAltName=IP:$NODE,DNS:localhost" 2>/dev/null
}

# Without the marker, kubectl takes a first brace for JSON.
apply() {
  { echo --- && cat; } | kubectl apply --filename -
}

# manifest NAME: what images/NAME ships, for the images of this test.
manifest() {
  sed -E 's|registry\.example\.com/([a-z-]+)|localhost/\1:test|' "images/$1/deploy.yaml"
}

rolled_out() {
  kubectl rollout status "deployment/$1" --timeout=300s
}

# registry PORT [SETTING...]: a registry on all addresses. With $PASSWORD_AUTH, it wants the user ci and $PASSWORD.
registry() {
  echo "{version: 0.1, storage: {filesystem: {rootdirectory: registry-$1}}, http: {addr: ':$1'}}" >"registry-$1.yml"
  daemon 127.0.0.1 "$1" env "${@:2}" docker-registry serve "registry-$1.yml"
}
export PASSWORD='correct horse'
# shellcheck disable=SC2016
echo 'ci:$2b$04$McTvFEWGp6TDNyTQbPk1.uFAeI0/SZWetApfbA/yfVLNmJFTf.kXq' >htpasswd
export PASSWORD_AUTH='REGISTRY_AUTH={htpasswd: {realm: test, path: htpasswd}}'

# Runs a command in $POD, in the folder $IN, with the variables of the array WITH.
POD='' IN=/tmp WITH=()
pod() {
  kubectl exec --stdin "$POD" -- env -C "$IN" "${WITH[@]}" "$@"
}

# idle_pod IMAGE UID: starts a pod with a read-only root, whose /secret holds the client's credentials.
idle_pod() {
  kubectl create secret generic client --from-file={identity,known_hosts,ca.crt,other.crt,client.crt,client.key,signer.asc} \
    --from-file={wrong_hosts,stranger}
  apply <<END
{ apiVersion: v1, kind: Pod, metadata: { name: idle }, spec: {
  securityContext: { runAsUser: $2, runAsGroup: $2, fsGroup: $2 },
  containers: [{ name: main, image: "localhost/$1:test", command: [scratchkit-init, --, sleep, infinity],
    securityContext: { runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false,
      capabilities: { drop: [ALL] }, seccompProfile: { type: RuntimeDefault } },
    volumeMounts: [{ name: tmp, mountPath: /tmp }, { name: secret, mountPath: /secret }] }],
  volumes: [{ name: tmp, emptyDir: {} }, { name: secret, secret: { secretName: client, defaultMode: 288 } }] } }
END
  kubectl wait pod idle --for=condition=Ready --timeout=300s
  POD=idle
}
