#!/bin/bash
# Every command line that Argo CD 3.4 to 3.6 runs, in the strict image, with the variables that it sets.
# shellcheck disable=SC2034 # common.sh reads IN and WITH.

idle_pod argocd-strict 999
refuses 'No such file' pod sh -c true

git_env=(HOME=/dev/null GIT_LFS_SKIP_SMUDGE=1 GIT_TERMINAL_PROMPT=false GNUPGHOME=/tmp/keys LANG=C
  GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=gc.autoDetach GIT_CONFIG_VALUE_0=false GIT_SSL_CAINFO=/secret/ca.crt)
ssh_command='GIT_SSH_COMMAND=ssh -i /secret/identity -o StrictHostKeyChecking=yes -o UserKnownHostsFile=/secret/known_hosts'

# Argo CD makes the empty repository itself.
enter_repository() {
  IN=/tmp
  pod git init --quiet "$1"
  IN=/tmp/$1
  pod git remote add origin "$2"
}

replay_keyring() {
  WITH=("${git_env[@]}")
  local gpg=(gpg --no-permission-warning) fingerprint said
  pod mkdir /tmp/keys
  printf '%s\n' %no-protection %transient-key 'Key-Type: RSA' 'Key-Length: 2048' 'Key-Usage: sign' \
    'Name-Email: keyring@example.com' 'Expire-Date: 6m' %commit | pod cp /dev/stdin /tmp/parameters
  pod "${gpg[@]}" --logger-fd 1 --batch --gen-key /tmp/parameters
  says "gpg: key $SIGNER: public key" pod "${gpg[@]}" --logger-fd 1 --import /secret/signer.asc
  pod "${gpg[@]}" --yes --batch --delete-keys "$SIGNER"
  refuses 'No public key' pod "${gpg[@]}" --list-public-keys "$SIGNER"
  pod "${gpg[@]}" --logger-fd 1 --import /secret/signer.asc
  fingerprint=$(pod "${gpg[@]}" --list-public-keys "$SIGNER" | grep -oE '[0-9A-F]{40}')
  echo "$fingerprint:6" | pod cp /dev/stdin /tmp/trust
  pod "${gpg[@]}" --import-ownertrust /tmp/trust
  pod "${gpg[@]}" --update-trustdb
  says 'BEGIN PGP PUBLIC KEY' pod "${gpg[@]}" -a --export "$SIGNER"
  said=$(pod gpg-wrapper.sh --no-permission-warning --list-secret-keys "$SIGNER")
  [[ $said == 'gpg: error reading key: No secret key' ]]
  says 'sec ' pod gpg-wrapper.sh --no-permission-warning --list-secret-keys keyring@example.com
}

replay_reading() {
  WITH=("${git_env[@]}" "$ssh_command")
  enter_repository config "$SSH/config.git"
  pod git fetch origin main --depth 1 --force --prune
  pod git fetch origin --tags --force --prune
  says commit pod git cat-file -t origin/main
  pod git checkout --force origin/main
  pod git submodule sync --recursive
  pod git submodule update --init --recursive
  says 'from: leaf' pod cat middle/leaf/map.yaml
  pod git clean -ffdx
  says "$(git -C git/config.git rev-parse main)" pod git rev-parse HEAD
  says overlay/kustomization.yaml pod git ls-files --full-name -z -- overlay
  says 'Signer <signer@example.com>' pod git show -s '--format=%an <%ae>%n%at%n%B' HEAD
  printf 'subject\n\nKey: value\n' | says 'Key: value' pod git interpret-trailers --parse
  says signed pod git tag --points-at 'signed^{commit}'
  pod git diff --name-only origin/main..origin/unsigned
}

replay_signatures() {
  says 'gpg: Good signature' pod git-verify-wrapper.sh origin/main
  says 'gpg: Good signature' pod git-verify-wrapper.sh signed
  says 'gpg: BAD signature' pod git-verify-wrapper.sh origin/forged
  local said
  said=$(pod git-verify-wrapper.sh plain)
  [[ -z $said ]]
  says Signer pod git for-each-ref refs/tags/signed '--format=%(taggerdate),%(taggername) "%(taggeremail)"'
  says "GOODSIG $SIGNER" pod git verify-tag signed --raw
  pod git rev-list '--pretty=format:%G?,%H' --no-commit-header --grep=Argocd-gpg-seal: --regexp-ignore-case origin/main
  local list=(git rev-list '--pretty=format:%H,%G?,%GK,"%aD","%an <%ae>"' --no-commit-header)
  says ",G,$SIGNER," pod "${list[@]}" origin/main -1 --
  says ",B,$SIGNER," pod "${list[@]}" origin/forged -1 --
  says ",N," pod "${list[@]}" --boundary origin/unsigned --not origin/main
}

replay_writing() {
  pod git config user.name 'Argo CD'
  pod git config user.email argocd@example.com
  pod git switch --orphan hydrated
  pod git clean -ffdx
  pod git commit --allow-empty -m 'Initial commit for hydrated'
  pod git push origin hydrated
  pod git checkout -b next
  pod git rm -r --ignore-unmatch -- .
  config_map hydrated | pod cp /dev/stdin manifest.yaml
  refuses 'did not match' pod git ls-files --error-unmatch manifest.yaml
  pod git add .
  pod git diff --quiet -- manifest.yaml
  pod git commit -m hydrate
  pod git push origin next
  says 'from: hydrated' git -C git/config.git show next:manifest.yaml
  pod git notes --ref=hydrator add -f -m '{"drySha":"1"}' HEAD
  pod git push origin refs/notes/hydrator
  pod git fetch origin +refs/notes/hydrator:refs/notes/hydrator
  says drySha pod git notes --ref=hydrator show HEAD
}

replay_proxy() {
  daemon "$NODE" 1080 microsocks -i "$NODE" -p 1080 -u proxy -P secret
  WITH=("${git_env[@]}" "$ssh_command -o ProxyCommand='connect-proxy -S $NODE:1080 -5 %h %p'" SOCKS5_USER=proxy)
  pod SOCKS5_PASSWD=secret git fetch origin --tags --force --prune
  says "connected to $NODE:22" cat daemon-1080.log
  refuses 'Authentication failed' pod SOCKS5_PASSWD=wrong git fetch origin --tags --force --prune
}

replay_https_and_lfs() {
  WITH=("${git_env[@]}" "ARGOCD_GIT_AUTH_HEADER=Authorization: Basic $(printf %s "ci:$PASSWORD" | base64)")
  local git=(git --config-env http.extraHeader=ARGOCD_GIT_AUTH_HEADER) guarded=https://$NODE:8444/public/base.git
  enter_repository large "$HTTPS/large.git"
  pod "${git[@]}" fetch origin --tags --force --prune
  pod git checkout --force origin/main
  says map.yaml pod git lfs ls-files -n
  says 'oid sha256:' pod cat map.yaml
  pod "${git[@]}" lfs fetch --all
  pod git lfs checkout
  says 'from: large' pod cat map.yaml
  # This would run the hooks that git-lfs installs.
  pod git checkout --force origin/main

  says refs/heads/main pod GIT_SSL_CERT=/secret/client.crt GIT_SSL_KEY=/secret/client.key git ls-remote "$guarded"
  refuses 'unable to access' pod git ls-remote "$guarded"
  says refs/heads/main pod GIT_SSL_CAINFO=/secret/other.crt GIT_SSL_NO_VERIFY=true git ls-remote "$PUBLIC/base.git"
}

replay_kustomize() {
  WITH=(GIT_SSL_CAINFO=/secret/ca.crt "$ssh_command") IN=/tmp
  pod mkdir -p overlay/component
  IN=/tmp/overlay
  echo "resources: ['$SSH/base.git?ref=main']" | pod cp /dev/stdin kustomization.yaml
  echo '{ apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, commonAnnotations: { part: here } }' |
    pod cp /dev/stdin component/kustomization.yaml
  pod kustomize version --short
  for edit in 'set nameprefix -- a-' 'set namesuffix -- -z' 'set image a=b:1' 'set namespace -- there' \
    'add label --force k:v' 'add annotation --force k:v' 'add component component'; do
    # shellcheck disable=SC2086
    pod kustomize edit $edit
  done
  says 'name: a-base-z' pod kustomize build /tmp/overlay
  pod kustomize edit set replicas a=2
}

replay_helm() {
  local charts=https://$NODE:8443/charts trust=(--ca-file /secret/ca.crt)
  registry 5443 "$PASSWORD_AUTH" REGISTRY_HTTP_TLS_CERTIFICATE=server.crt REGISTRY_HTTP_TLS_KEY=server.key
  helm push www/charts/chart-0.1.0.tgz "oci://$NODE:5443/charts" --ca-file ca.crt --username ci --password "$PASSWORD"
  WITH=(XDG_{CACHE,CONFIG,DATA}_HOME=/tmp/helm HELM_CONFIG_HOME=/tmp/helm) IN=/tmp
  pod mkdir oci unpacked parent
  pod helm version --short
  echo "$PASSWORD" | pod helm registry login "$NODE:5443" --username ci --password-stdin "${trust[@]}"
  pod helm pull "oci://$NODE:5443/charts/chart" --version 0.1.0 --destination /tmp/oci "${trust[@]}"
  pod helm registry logout "$NODE:5443"
  pod helm pull --destination /tmp --version 0.1.0 --repo "$charts" chart "${trust[@]}"
  IN=/tmp/unpacked
  says chart/Chart.yaml pod tar -zxvf /tmp/oci/chart-0.1.0.tgz
  IN=/tmp/unpacked/chart
  says 'name: chart' pod helm show chart .
  says replicaCount pod helm show values .
  IN=/tmp/parent
  echo "{ apiVersion: v2, name: parent, version: 1.0.0, dependencies: [{ name: chart, version: 0.1.0, repository: '$charts' }] }" |
    pod cp /dev/stdin Chart.yaml
  pod helm repo add "${trust[@]}" charts "$charts"
  pod helm dependency build
  says 'from: chart' pod helm template . --name-template a --namespace b --kube-version 1.34 --set c=d --set-string e=1 \
    --values /tmp/unpacked/chart/values.yaml --api-versions v1 --include-crds
}

replay_keyring
replay_reading
replay_signatures
replay_writing
replay_proxy
replay_https_and_lfs
replay_kustomize
replay_helm
