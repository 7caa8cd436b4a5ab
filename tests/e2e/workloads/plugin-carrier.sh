#!/bin/bash
# images/plugin-carrier, from a registry that wants a password.
. workloads/common.sh

registry 5000 "$PASSWORD_AUTH"
skopeo copy --quiet --tmpdir . --dest-tls-verify=false --dest-creds "ci:$PASSWORD" oci-archive:plugin-carrier.tar \
  docker://127.0.0.1:5000/plugin-carrier

# deploy [SED_FLAGS...]: busybox takes the controller's place, and runs the plugin.
deploy() {
  local run='/plugins/rollouts-plugin-trafficrouter-gatewayapi version \&\& exec busybox sleep 1d'
  kubectl delete deployment --all --cascade=foreground
  sed -e 's|registry.example.com|127.0.0.1:5000|' "$@" \
    -e "s|^\( *\)image: quay.io.*|\1image: localhost/pause\n\1imagePullPolicy: Never\n\1command: [scratchkit-init, --, busybox, sh, -c, '$run']|" \
    images/plugin-carrier/deploy.yaml | apply
}

init_status() {
  kubectl get pods '--output=jsonpath={.items[*].status.initContainerStatuses}'
}

deploy
comes_to_say '401 Unauthorized' init_status

kubectl create secret docker-registry plugin-registry --docker-server=127.0.0.1:5000 --docker-username=ci "--docker-password=$PASSWORD"
deploy
rolled_out argo-rollouts
comes_to_say version.BuildInfo kubectl logs deployment/argo-rollouts

deploy -e 's|mountPath: /plugins|&, readOnly: true|'
comes_to_say 'Read-only file system' init_status
says Init: kubectl get pods
