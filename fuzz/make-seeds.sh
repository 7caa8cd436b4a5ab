#!/bin/bash
# Gives each fuzz target a few valid inputs to start from, in corpus/TARGET. It uses programs that `.ci/install` installs.
set -euo pipefail
corpus=$(realpath "$(dirname "$0")")/corpus
scripts=${corpus%/fuzz/corpus}/tests/e2e/debian/shell_model.txt
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# seed TARGET...: keeps standard input.
seed() {
  local target
  cat >seed
  for target; do install -D -m 644 seed "$corpus/$target/seed-$(sha256sum <seed | cut -c-12)"; done
}

# parts TEXT...: the texts with their escapes undone, and a line `--` between them.
parts() {
  printf %b "$1"
  (($# == 1)) || printf '\n--\n%b' "${@:2}"
}

long=$(printf 'long-name-%s' {1..12})
mkdir -p root/usr/{bin,share/doc/app}
echo text | tee root/usr/bin/app root/usr/share/doc/app/copyright >"root/usr/$long"
ln root/usr/bin/app root/usr/bin/hard
ln -s "../$long" root/usr/bin/soft
for members in usr/bin "usr/$long"; do
  tar -b1 -C root -c --format=gnu --owner=3000000 "$members" | seed builder_tar image_tar
  tar -b1 -C root -c --format=pax --pax-option=SCHILY.xattr.user.a:=b,uid:=7 "$members" | seed builder_tar image_tar
done
tar -b1 -C root -cz usr/bin | seed image_tar
truncate --size=20K sparse
echo end >>sparse
tar -b1 -cS --format=gnu sparse | seed builder_tar
for version in 0.0 0.1 1.0; do tar -b1 -cS --format=pax --sparse-version="$version" sparse | seed builder_tar; done

parts '\x01\x00text, text and more text' '\x0b\xc0abcabd' '\x06\x10' | seed gzip_splice

openssl req -x509 -newkey ed25519 -nodes -keyout key -out crt -subj /O=Example/CN=CA -days 20000 2>/dev/null
seed certificates <crt
cat crt key | seed certificates
iconv -t UTF-16 crt | seed certificates
openssl x509 -in crt -outform DER | seed certificates
openssl x509 -in crt -trustout -addtrust serverAuth | seed certificates
openssl crl2pkcs7 -nocrl -certfile crt -outform DER | seed certificates

control='Package: app\nVersion: 1:2.0-1\nArchitecture: all\nReplaces: old (<< 2)\nDescription: short\n long\n .\n'
parts "${control}Status: install ok installed\n\nPackage: b\n" '/usr\n/usr/bin/app' '0123  usr/bin/app' x | seed debian_control
printf %b "$control" >control
echo '0123  usr/bin/app' >md5sums
echo 2.0 >debian-binary
tar -b1 -cf control.tar control md5sums
tar -b1 -C root -cf data.tar usr/bin/app usr/share/doc/app
ar qcS app.deb debian-binary control.tar data.tar
seed debian_package <app.deb

for text in alpine 'localhost:5000/a/b-c__d:1.0' "[::1]:80/a:b@sha256:$(sha256sum <control | cut -c-64)" "$long/$long"; do
  printf %s "$text" | seed reference
done

parts 'http://user:p%40ss@[::1]:8080/a?b#c' 'HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nA: b\r\n\r\n' | seed probe_http
parts 'https://example.test./é' 'HTTP/1.0 503\n\nbody' | seed probe_http

# Replies to the queries for `db`: an address of each family, and then one that is cut short and repeated over TCP.
counts='\0\x01\0\x01\0\0\0\0\x02db\0'
a="$counts"'\0\x01\0\x01\xc0\x0c\0\x01\0\x01\0\0\0\x3c\0\x04\xc0\0\x02\x01'
aaaa="$counts"'\0\x1c\0\x01\xc0\x0c\0\x1c\0\x01\0\0\0\x3c\0\x10\x20\x01\x0d\xb8............'
parts 'nameserver ::1\nsearch a.test\noptions ndots:0 timeout:1 attempts:1' '' "id\x81\x80$a" "id\x81\x80$aaaa" | seed probe_dns
parts '' '192.0.2.2 web # db' "id\x83\x80$a" "\0\x24id\x81\x80$a" | seed probe_dns
parts '' '192.0.2.2 web db' | seed probe_dns

parts 'exec a \x27b c\x27 "d\\"e" f\\ g' | seed sh
parts 'a "$@" && b\\\n c' | seed sh

for text in '-vg\0-e143\0-pSIGRTMIN+1\0--rewrite=TERM:QUIT\0--grace\x001.5\0app\0TINI_VERBOSITY=2' '--keep=1\0--\0a\0b' \
  '-i\0-uA\0-S\0B=\x24{C} "a b"\\_c\0C=d' '#!/usr/bin/env -S a b\n' '\x24{A:-\x24{B:?c}}' '/a/{b,*}/?.crt' \
  'trust=/a\0secret=A\0expand=true\0folder=/b\0mode=448\0owner=1:2\0user=1:2\0group=3\0home=/\0umask=18\0'; do
  parts "$text" | seed startup
done

echo 'int one(void) { return 1; }' >one.c
echo 'int one(void); int _start(void) { return one(); }' >app.c
echo 'ONE_1 { global: one; };' >versions
small=(-nostdlib -s '-Wl,-z,noseparate-code,-z,norelro,--build-id=none')
cc "${small[@]}" -shared -fPIC -Wl,-soname,libone.so.1,--version-script=versions one.c -o libone.so.1
cc "${small[@]}" app.c libone.so.1 -Wl,-rpath,\$ORIGIN/../lib -o app
{ cat app && parts '' '' && cat libone.so.1 && parts '' '' && cat libone.so.1; } | seed elf
seed elf <libone.so.1

mkdir -p system/{etc,lib}
cp libone.so.1 system/lib
for format in new compat; do
  /sbin/ldconfig -c "$format" -r system 2>/dev/null
  seed loader_files <system/etc/ld.so.cache
done
parts 'include ld.so.conf.d/*.conf\n/opt/lib/ # c' '/a=libc6\ninclude [ab].conf' 'include ../ld.so.conf' | seed loader_files

parts '{{a}}-{{ b }} {{{{ {{ .Go }} {{arch}}\n{{b}}{{b}}\n{{given}}' | seed variables

awk -v RS= '{ print > ("script-" NR) }' "$scripts"
for script in script-*; do seed maintainer_script <"$script"; done
