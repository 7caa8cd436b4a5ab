#!/bin/bash
# Repositories, served by sshd at $SSH and by git's HTTP back end at $HTTPS (with a password) and $PUBLIC.
#
# config.git has the submodule middle, which has the submodule leaf. Its branch main and its tag signed are signed by
# $SIGNER. The branch unsigned and the tag plain are not signed, and the branch forged was changed after signing.
export SSH=ssh://git@$NODE:22$PWD/git HTTPS=https://$NODE:8443/git PUBLIC=https://$NODE:8443/public

make_keys() {
  certificate ca
  certificate other
  certificate server ca
  certificate client ca
  for name in host identity stranger; do ssh-keygen -q -t ed25519 -N '' -f $name; done
  echo "$NODE $(<host.pub)" >known_hosts
  echo "$NODE $(<stranger.pub)" >wrong_hosts
  gpg --quiet --batch --passphrase= --quick-generate-key 'Signer <signer@example.com>' rsa2048 2>/dev/null
  gpg --armor --export >signer.asc
  SIGNER=$(gpg --list-keys --with-colons | awk -F: '$1 == "pub" { print $5 }')
  export SIGNER
}

config_map() {
  printf '%s\n' 'apiVersion: v1' 'kind: ConfigMap' "metadata: { name: $1 }" "data: { from: $1 }"
}

# repository NAME: commits what is in work/NAME, as git/NAME.git.
repository() {
  git -C "work/$1" add .
  git -C "work/$1" commit --quiet --gpg-sign --message "$1"
  git clone --quiet --bare "work/$1" "git/$1.git"
  git -C "work/$1" remote add origin "$PWD/git/$1.git"
}

add_submodule() {
  git -C "work/$1" -c protocol.file.allow=always submodule --quiet add "$PWD/git/$2.git" "$2"
  git -C "work/$1" config --file .gitmodules "submodule.$2.url" "../$2.git"
}

make_repositories() {
  git config --global user.name Signer
  git config --global user.email signer@example.com
  git config --global init.defaultBranch main
  for name in leaf middle config base large; do git init --quiet work/$name; done
  config_map leaf >work/leaf/map.yaml
  repository leaf
  add_submodule middle leaf
  repository middle

  config_map base >work/base/map.yaml
  echo 'resources: [map.yaml]' >work/base/kustomization.yaml
  add_submodule base leaf
  repository base

  git -C work/large lfs install --local >/dev/null
  git -C work/large lfs track map.yaml >/dev/null
  config_map large >work/large/map.yaml
  repository large
  mkdir -p www/objects
  find work/large/.git/lfs/objects -type f -exec cp {} www/objects \;

  mkdir work/config/overlay
  echo "resources: ['$PUBLIC/base.git?ref=main']" >work/config/overlay/kustomization.yaml
  add_submodule config middle
  repository config
  local git=(git -C work/config)
  # Each has a commit of its own: Argo CD takes a branch whose commit has a tag for that tag.
  "${git[@]}" tag --sign --message signed signed "$("${git[@]}" commit-tree -p main -m tagged 'main^{tree}')"
  "${git[@]}" tag --annotate --message plain plain "$("${git[@]}" commit-tree -p main -m plain 'main^{tree}')"
  "${git[@]}" branch unsigned "$("${git[@]}" commit-tree -p main -m unsigned 'main^{tree}')"
  "${git[@]}" branch forged "$("${git[@]}" cat-file commit main | sed 's/^config$/forged/' | "${git[@]}" hash-object -t commit -w --stdin)"
  "${git[@]}" push --quiet --tags origin unsigned forged
}

serve_ssh() {
  mkdir /run/sshd
  { cat /etc/passwd && echo "git:x:0:0::$PWD:/bin/sh"; } >passwd
  mount --bind passwd /etc/passwd
  daemon "$NODE" 22 "$(command -v sshd)" -D -e -f /dev/null -h "$PWD/host" -o StrictModes=no \
    -o "AuthorizedKeysFile=$PWD/identity.pub" -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no
}

# Port 8444 wants a client's certificate.
serve_https() {
  local backend
  backend=$(git --exec-path)/git-http-backend
  echo "ci:$PASSWORD" >users
  cat >lighttpd.conf <<END
server.modules = ("mod_setenv", "mod_auth", "mod_authn_file", "mod_alias", "mod_cgi", "mod_openssl")
server.document-root = "$PWD/www"
server.upload-dirs = ("$PWD")
server.port = 8443
ssl.engine = "enable"
ssl.pemfile = "$PWD/server.crt"
ssl.privkey = "$PWD/server.key"
\$SERVER["socket"] == ":8444" {
  ssl.engine = "enable"
  ssl.pemfile = "$PWD/server.crt"
  ssl.privkey = "$PWD/server.key"
  ssl.verifyclient.activate = "enable"
  ssl.verifyclient.ca-file = "$PWD/ca.crt"
}
auth.backend = "plain"
auth.backend.plain.userfile = "$PWD/users"
auth.require = ("/git/" => ("method" => "basic", "realm" => "git", "require" => "valid-user"))
alias.url = ("/git/large.git/info/lfs" => "$PWD/workloads/lfs.py", "/git" => "$backend", "/public" => "$backend")
cgi.assign = (".py" => "/usr/bin/python3", "git-http-backend" => "")
setenv.set-environment = ("GIT_PROJECT_ROOT" => "$PWD/git", "GIT_HTTP_EXPORT_ALL" => "1")
END
  daemon "$NODE" 8443 lighttpd -D -f lighttpd.conf
}

make_keys
make_repositories
serve_ssh
serve_https
