#!/bin/bash
# The real controller and repository server sync an application from each kind of source.

define_kind() {
  apply <<END
{ apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: { name: ${1,,}s.argoproj.io },
  spec: { group: argoproj.io, scope: Namespaced, names: { kind: $1, plural: ${1,,}s }, versions: [{ name: v1alpha1,
    served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }] } }
END
  kubectl wait crd "${1,,}s.argoproj.io" --for=condition=Established --timeout=300s
}

# repository_secret NAME FLAGS...
repository_secret() {
  kubectl create secret generic "$@"
  kubectl label secret "$1" argocd.argoproj.io/secret-type=repository
}

configure() {
  for kind in Application AppProject ApplicationSet; do define_kind $kind; done
  kubectl create clusterrolebinding argocd --clusterrole=cluster-admin --serviceaccount=default:default
  kubectl create configmap argocd-cm
  kubectl create configmap argocd-ssh-known-hosts-cm --from-file=ssh_known_hosts=known_hosts
  kubectl create configmap argocd-tls-certs-cm "--from-file=$NODE=ca.crt"
  kubectl create configmap argocd-gpg-keys-cm "--from-file=$SIGNER=signer.asc"
  kubectl create secret generic argocd-secret --from-literal=server.secretkey=test
  kubectl label configmap,secret --all app.kubernetes.io/part-of=argocd
  # The cluster has no service addresses, so the node passes connections on to the repository server.
  kubectl create configmap addresses "--from-literal=REDIS_SERVER=$NODE:6379" \
    "--from-literal=ARGOCD_APPLICATION_CONTROLLER_REPO_SERVER=$NODE:8081"
  local login=(--from-literal=username=ci "--from-literal=password=$PASSWORD")
  repository_secret ssh "--from-literal=url=$SSH/config.git" --from-file=sshPrivateKey=identity
  repository_secret https "--from-literal=url=$HTTPS/config.git" "${login[@]}"
  repository_secret lfs "--from-literal=url=$HTTPS/large.git" "${login[@]}" --from-literal=enableLfs=true
  repository_secret charts "--from-literal=url=https://$NODE:8443/charts" --from-literal={type=helm,name=charts}
  local anything="sourceRepos: ['*'], destinations: [{ server: '*', namespace: '*' }]"
  apply <<END
{ apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: { name: default }, spec: { $anything } }
---
{ apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: { name: signed },
  spec: { $anything, signatureKeys: [{ keyID: '$SIGNER' }] } }
END
}

# application NAME PROJECT SOURCE: it is synced into a namespace of the same name.
application() {
  apply <<END
{ apiVersion: v1, kind: Namespace, metadata: { name: $1 } }
---
{ apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: { name: $1 }, spec: { project: $2, source: { $3 },
  destination: { server: 'https://kubernetes.default.svc', namespace: $1 }, syncPolicy: { automated: {} } } }
END
}

status_of() {
  kubectl get application "$1" '--output=jsonpath={.status.sync.status} {.status.conditions}'
}

# synced APPLICATION CONFIGMAP
synced() {
  comes_to_say Synced status_of "$1"
  says "from: $2" kubectl get configmap "$2" --namespace "$1" --output=yaml
}

# sync_every_kind IMAGE: through the kustomization that the image ships.
sync_every_kind() {
  kustomize build "deploy/$1" | sed -E 's|registry\.example\.com/([a-z-]+):latest|localhost/\1:test|' | apply
  rolled_out argocd-repo-server
  daemon "$NODE" 8081 kubectl port-forward --address "$NODE" deployment/argocd-repo-server 8081
  local forwarder=$! nested='path: middle/leaf, targetRevision'
  kubectl rollout status statefulset/argocd-application-controller --timeout=300s

  application "$1-ssh" signed "repoURL: '$SSH/config.git', $nested: main"
  application "$1-tag" signed "repoURL: '$HTTPS/config.git', $nested: signed"
  application "$1-unsigned" signed "repoURL: '$HTTPS/config.git', $nested: unsigned"
  application "$1-forged" signed "repoURL: '$HTTPS/config.git', $nested: forged"
  application "$1-overlay" default "repoURL: '$HTTPS/config.git', path: overlay"
  application "$1-lfs" default "repoURL: '$HTTPS/large.git', path: ."
  application "$1-chart" default "repoURL: 'https://$NODE:8443/charts', chart: chart, targetRevision: 0.1.0"
  synced "$1-ssh" leaf
  synced "$1-tag" leaf
  synced "$1-overlay" base
  synced "$1-lfs" large
  synced "$1-chart" chart
  comes_to_say 'is not signed' status_of "$1-unsigned"
  comes_to_say 'Could not verify commit signature' status_of "$1-forged"
  refuses 'not found' kubectl get configmap leaf --namespace "$1-unsigned"
  refuses 'not found' kubectl get configmap leaf --namespace "$1-forged"

  kubectl delete applications --all
  kill $forwarder
  # The next image must do the work again.
  redis-cli flushall
}

daemon 127.0.0.1 6379 redis-server --protected-mode no --save ''
configure
cp -R images deploy
cp workloads/argocd-install.yaml deploy/argocd/install.yaml
says registry.example.com/argocd-debug:latest kustomize build deploy/argocd-debug
sync_every_kind argocd
sync_every_kind argocd-strict
kubectl delete deployment,statefulset --all --wait=false
