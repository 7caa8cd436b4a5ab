#!/bin/sh
# Stands in for a2enmod, its siblings and a2query: links in /etc/apache2, with the modules that a module depends on.

switch_on() {
  for ending in load conf; do
    file=$1-available/$2.$ending
    [ -e "$file" ] || continue
    ln -sf "../$file" "$1-enabled/$2.$ending"
    [ "$ending" = load ] && sed -n 's/^# Depends: *//p' "$file" | xargs -n 1 a2enmod
  done
  is_on "$1" "$2"
}

is_on() {
  [ -e "$1-enabled/$2.load" ] || [ -e "$1-enabled/$2.conf" ]
}

cd /etc/apache2 || exit
case "${0##*/} $1" in
  "a2query -M") basename mods-enabled/mpm_*.load .load | cut -d _ -f 2; exit ;;
  "a2query -m" | *mod\ *) kind=mods ;;
  "a2query -c" | *conf\ *) kind=conf ;;
  *) kind=sites ;;
esac

for name; do
  name=${name%.conf}
  case "${0##*/} $name" in
    *\ -*) ;;
    a2query*) is_on $kind "$name" || exit 1 ;;
    a2en*) switch_on $kind "$name" || exit 1 ;;
    *) rm -f "$kind-enabled/$name.load" "$kind-enabled/$name.conf" ;;
  esac
done
