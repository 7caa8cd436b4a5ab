#!/bin/bash
# images/image-updater, against a registry with a self-signed certificate.
. workloads/common.sh

certificate server
registry 5443 REGISTRY_HTTP_TLS_CERTIFICATE=server.crt REGISTRY_HTTP_TLS_KEY=server.key
SSL_CERT_FILE=server.crt crane append --new_layer <(tar -c htpasswd) --new_tag "$NODE:5443/app:1.2.3"

logs() {
  kubectl logs --selector app.kubernetes.io/name=argocd-image-updater
}

manifest image-updater | sed "s|args: .*|args: [ls, '$NODE:5443/app']|" | apply
comes_to_say 'certificate signed by unknown authority' logs

kubectl create secret generic image-updater-ca --from-file=registry.crt=server.crt
kubectl rollout restart deployment/argocd-image-updater-controller
comes_to_say 1.2.3 logs
