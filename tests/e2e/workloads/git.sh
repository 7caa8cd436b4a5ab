#!/bin/bash
# images/git: its manifest, and then a pod whose uid has no account.
. workloads/common.sh
. workloads/servers.sh

kubectl create secret generic git-ssh --from-file={identity,known_hosts}
manifest git | sed "s|ssh://git@git.example.com:22/config|$SSH/config.git|" | apply
idle_pod git 4321
comes_to_say Complete kubectl get job git-clone
says "Submodule path 'middle/leaf': checked out" kubectl logs job/git-clone

# round_trip NAME URL: clones with nested submodules, pushes, and fetches what someone else pushed.
round_trip() {
  IN=/tmp
  pod git clone --recurse-submodules "$2/config.git" "$1"
  IN=/tmp/$1
  says 'from: leaf' pod cat middle/leaf/map.yaml
  says middle/leaf pod git submodule status --recursive
  says leaf pod git submodule --quiet foreach --recursive 'git log -1 --format=%s'
  pod git -c user.name=Pod -c user.email=pod@example.com commit --allow-empty --message "over $1"
  pod git push origin "HEAD:refs/heads/$1"
  says "over $1" git -C git/config.git log -1 "$1"
  git -C git/config.git branch "later-$1" unsigned
  says "later-$1" pod git fetch
}

WITH=(SSL_CERT_FILE=/secret/ca.crt GIT_ASKPASS=git-askpass GIT_USERNAME=ci "GIT_PASSWORD=$PASSWORD")
round_trip https "$HTTPS"
refuses 'Authentication failed' pod GIT_PASSWORD=wrong git fetch
refuses 'SSL certificate problem' pod SSL_CERT_FILE=/secret/other.crt git fetch
WITH=()
refuses 'SSL certificate problem' pod git fetch

# ssh_with KEY HOSTS
ssh_with() {
  WITH=("GIT_SSH_COMMAND=ssh -i /secret/$1 -o 'UserKnownHostsFile /secret/$2' -o StrictHostKeyChecking=yes")
}
ssh_with identity known_hosts
round_trip ssh "$SSH"
ssh_with identity wrong_hosts
refuses 'Host key verification failed' pod git fetch
ssh_with stranger known_hosts
refuses 'Permission denied' pod git fetch

WITH=(GNUPGHOME=/tmp/gnupg)
pod mkdir -m 700 /tmp/gnupg
refuses 'No public key' pod git verify-commit origin/main
pod gpg --import /secret/signer.asc
says 'Good signature' pod git verify-commit origin/main
says 'Good signature' pod git verify-tag signed
refuses 'BAD signature' pod git verify-commit origin/forged
refuses 'no signature' pod git verify-tag plain

# Signatures by SSH keys go through ssh-keygen.
pod ssh-keygen -q -t ed25519 -N '' -f /tmp/signing
echo "pod@example.com $(pod cat /tmp/signing.pub)" | pod cp /dev/stdin /tmp/allowed
signing=(git -c user.name=Pod -c user.email=pod@example.com -c gpg.format=ssh -c gpg.ssh.allowedSignersFile=/tmp/allowed)
pod "${signing[@]}" commit --allow-empty --gpg-sign=/tmp/signing --message signed
says 'Good "git" signature' pod "${signing[@]}" verify-commit HEAD
