#!/bin/sh
# Stands in for pam-auth-update: fills the templates of /etc/pam.d/common-* from the profiles that are on by default.

# The profiles, with the highest priority first.
profiles() {
  grep -l '^Default: yes' /usr/share/pam-configs/* | while read -r profile; do
    echo "$(sed -n 's/^Priority: *//p' "$profile") $profile"
  done | sort -rn | cut -d ' ' -f 2
}

# The modules of the section $2 in the profile $1.
section() {
  sed -n "/^$2:/,/^[A-Z]/s/^[[:space:]][[:space:]]*//p" "$1"
}

# The modules of the type $1 in the block $2. The first profile may have a section for coming first.
modules() {
  first=-Initial
  for profile in $(profiles); do
    grep -q "^$1-Type: $2" "$profile" || continue
    [ "$name" = session-noninteractive ] && grep -q '^Session-Interactive-Only: yes' "$profile" && continue
    section "$profile" "$1$first" | grep . || section "$profile" "$1"
    first=
  done
}

# A module that succeeds jumps over the rest of its block, and over pam_deny after it.
block() {
  left=$(modules "$type" "$1" | wc -l)
  [ "$left $1" = "0 Primary" ] && printf '%s\t[default=1]\tpam_permit.so\n' "${name%-*}"
  modules "$type" "$1" | while read -r line; do
    printf '%s\t%s\n' "${name%-*}" "$line" | sed "s/=end/=$left/g"
    left=$((left - 1))
  done
}

for pair in auth:Auth account:Account password:Password session:Session session-noninteractive:Session; do
  name=${pair%:*} type=${pair#*:}
  [ -e "/usr/share/pam/common-$name" ] || continue
  while IFS= read -r line; do
    case $line in
      \$*_primary) block Primary ;;
      \$*_additional) block Additional ;;
      *) printf '%s\n' "$line" ;;
    esac
  done <"/usr/share/pam/common-$name" >"/etc/pam.d/common-$name"
done
