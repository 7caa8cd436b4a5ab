#!/bin/bash
# Runs in the sandbox, around a recipe's script, and packs what that installs as /work/result.tar.
# The builder sets PACKAGE, LICENSE, HOST, CROSS and JOBS, and fills /work/{in,needs,files,script}.
set -euo pipefail
shopt -s nullglob
# A script may leave read-only folders, which the builder could not remove.
trap 'chmod -R u+rwX /work' EXIT
umask 022

export DEPS=/deps DESTDIR=/work/out FILES=/work/files PATH=/work/bin:$PATH
export MAKEFLAGS="-j$JOBS DESTDIR=$DESTDIR"
export CC=$HOST-gcc AR=$CROSS-ar RANLIB=$CROSS-ranlib CC_FOR_BUILD=gcc
export CFLAGS='-Os -fstack-protector-strong -fstack-clash-protection -ffunction-sections -fdata-sections'
export PKG_CONFIG='pkgconf --static' PKG_CONFIG_LIBDIR=$DEPS/lib/pkgconfig
[[ $HOST != powerpc64le-* ]] || CFLAGS+=' -mlong-double-64'

prepare_tools() {
  mkdir /work/bin /work/kernel "$DESTDIR"
  # Debian's maintainer scripts would have made these links.
  for link in awk:mawk cc:gcc which:which.debianutils; do ln -s "/usr/bin/${link#*:}" "/work/bin/${link%:*}"; done
  for tool in /usr/bin/{aclocal,automake}-[0-9]*; do ln -s "$tool" "/work/bin/$(basename "${tool%-*}")"; done

  # Of the toolchain's headers, programs for the image see only the compiler's and the kernel's.
  ln -s /usr/include/{linux,asm-generic,"$CROSS/asm"} /work/kernel
  # musl gives a thread the stack size that the program names, or else 128 KiB, which git outgrows.
  cat >"/work/bin/$CC" <<END
#!/bin/sh
exec $CROSS-gcc -nostdinc -isystem $DEPS/include -isystem $("$CROSS-gcc" -print-file-name=include) -idirafter /work/kernel \\
  -B$DEPS/lib -L$DEPS/lib -fPIE -static-pie -fstack-protector-strong \\
  -Wl,--gc-sections,-z,relro,-z,now,-z,noexecstack,-z,stack-size=2097152 "\$@"
END
  chmod +x "/work/bin/$CC"
  for result in /work/needs/*; do tar --extract --file="$result" --directory=/ ".$DEPS"; done
}

unpack_source() {
  local descriptions=(/work/in/*.dsc)
  if ((${#descriptions[@]})); then
    # The lock has verified every file. This applies Debian's patches.
    dpkg-source --no-check --no-copy --extract "${descriptions[0]}" /work/source
  else
    mkdir /work/unpacked
    tar --extract --no-same-owner --directory=/work/unpacked --file=/work/in/archive
    local top=(/work/unpacked/*)
    [[ ${#top[@]} == 1 && -d ${top[0]} ]] || top=(/work/unpacked)
    mv "${top[0]}" /work/source
  fi
}

# For scripts. It is always a cross build, so that no test program lets the host's kernel or processor decide anything.
# shellcheck disable=SC2317
configure() {
  ./configure --build="$(gcc -dumpmachine)" --host="$HOST" --disable-dependency-tracking "$@"
}

fail() {
  echo "$1" >&2
  exit 1
}

strip_and_check_programs() {
  local file headers
  while IFS= read -rd '' file; do
    headers=$("$CROSS-readelf" --file-header --program-headers --dynamic "$file" 2>/dev/null) || continue
    [[ $headers == *'(Position-Independent Executable'* && $headers == *GNU_RELRO* && ! $headers =~ INTERP|NEEDED ]] ||
      fail "${file#"$DESTDIR"} is not a static, position-independent program with RELRO: link it with \$CC"
    [[ $headers == *BIND_NOW* && $headers != *' RWE '* ]] ||
      fail "${file#"$DESTDIR"} has lazy binding or writable code: take -z lazy and -z execstack out of its flags"
    "$CROSS-strip" --remove-section=.comment "$file"
  done < <(find "$DESTDIR" -path "$DESTDIR$DEPS" -prune -o -type f -perm /111 -print0)
}

keep_licences() {
  local copyright=$DESTDIR/usr/share/doc/$PACKAGE/copyright texts=(/work/source/{COPYING,LICEN[CS]E,COPYRIGHT}*) text
  if [[ -f /work/source/debian/copyright ]]; then
    install -Dm644 /work/source/debian/copyright "$copyright"
  elif [[ ! -f $copyright ]]; then
    ((${#texts[@]})) || fail "the source has no COPYING or LICENSE: install its licence as ${copyright#"$DESTDIR"}"
    mkdir -p "${copyright%/*}"
    # Scanners read the licence's name from Debian's format.
    printf 'Format: %s\n\nFiles: *\nLicense: %s\n' \
      https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/ "$LICENSE" >"$copyright"
    find "${texts[@]}" -type f -print0 | sort -z | xargs -0 sed -e 's/^\s*$/./' -e 's/^/ /' >>"$copyright"
  fi
  install -Dm644 /usr/share/doc/libgcc-s1/copyright "$DESTDIR/usr/share/doc/libgcc-static/copyright"
  # Debian's copyright files only point to the long licences.
  for text in /usr/share/common-licenses/*; do
    if grep -rqwF "$text" "$DESTDIR/usr/share/doc"; then install -Dm644 "$text" "$DESTDIR$text"; fi
  done
}

prepare_tools
unpack_source
cd /work/source
(
  shopt -u nullglob
  set -x
  # shellcheck source=/dev/null
  . /work/script
)
[[ -n $(ls -A "$DESTDIR") ]] || fail "the script installed nothing into \$DESTDIR"
mkdir -p "$DESTDIR$DEPS"
# libtool's records would only make other recipes look for shared libraries.
find "$DESTDIR$DEPS" -name '*.la' -delete
strip_and_check_programs
keep_licences
cd "$DESTDIR"
find . -path ".$DEPS" -prune -o -type f -printf '%P\0' | sort -z | xargs -0 md5sum >/work/md5sums
mv /work/md5sums md5sums
tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" --file=/work/result.tar .
