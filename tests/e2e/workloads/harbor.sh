#!/bin/bash
# images/harbor-registry and images/harbor-registryctl in one pod, over HTTP and then over HTTPS.
. workloads/common.sh

for name in ca custom; do certificate $name; done
certificate tls ca
certificate hook custom

# The registry reports each push to two servers. One's certificate is from Harbor's own authority, and one's from a custom one.
cat >lighttpd.conf <<END
server.modules = ("mod_openssl", "mod_accesslog")
server.document-root = "$PWD"
accesslog.filename = "| cat >>$PWD/hooks.log"
accesslog.format = "%m to %p"
server.port = 9001
ssl.engine = "enable"
ssl.pemfile = "$PWD/tls.crt"
ssl.privkey = "$PWD/tls.key"
\$SERVER["socket"] == ":9002" {
  ssl.engine = "enable"
  ssl.pemfile = "$PWD/hook.crt"
  ssl.privkey = "$PWD/hook.key"
}
END
daemon "$NODE" 9001 lighttpd -D -f lighttpd.conf
hooks="notifications: {endpoints: [{name: a, url: 'https://$NODE:9001/htpasswd'}, {name: b, url: 'https://$NODE:9002/htpasswd'}]}"

# configure NAME HTTP_SETTINGS
configure() {
  kubectl create configmap "harbor-$1" --dry-run=client --output=yaml \
    "--from-literal=config.yml={version: 0.1, storage: {filesystem: {rootdirectory: /var/lib/registry}}, http: {$2}, $hooks}" |
    apply
}

# The second container's stand-in has its health page at the top.
deploy() {
  kubectl delete deployment --all --cascade=foreground
  manifest harbor-registry | sed 's|/api/health|/|g' | apply
  rolled_out harbor-registry
  ADDRESS=$(kubectl get pods '--output=jsonpath={.items[0].status.podIP}')
}

push() {
  crane append --insecure --new_layer <(tar -c htpasswd) --new_tag "$ADDRESS:$1/app:1"
}

configure registry "addr: ':5000'"
configure registryctl "addr: ':8080'"
deploy
pushed=$(push 5000)
says "${pushed#*@}" crane digest --insecure "$ADDRESS:8080/app:1"
comes_to_say 'unknown authority' kubectl logs deployment/harbor-registry --container registry

kubectl create secret generic harbor-registry-tls --from-file={ca.crt,tls.crt,tls.key}
kubectl create secret generic harbor-custom-ca --from-file=custom.ca-bundle=custom.crt
tls='certificate: /etc/harbor/ssl/tls.crt, key: /etc/harbor/ssl/tls.key'
configure registry "addr: ':5443', tls: {$tls}"
configure registryctl "addr: ':8443', tls: {$tls, clientcas: [/etc/harbor/ssl/ca.crt]}"
deploy
push 5443
comes_to_say 'POST to 9001' cat hooks.log
comes_to_say 'POST to 9002' cat hooks.log
tags=(curl --fail --silent --show-error --insecure "https://$ADDRESS:8443/v2/app/tags/list")
says '["1"]' "${tags[@]}" --cert tls.crt --key tls.key
refuses curl: "${tags[@]}"
refuses 'probe:' kubectl exec deployment/harbor-registry --container registryctl -- probe -k https://localhost:8443/
