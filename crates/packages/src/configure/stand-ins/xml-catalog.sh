#!/bin/sh
# Stands in for `update-xmlcatalog --add`. The root catalog delegates an id to its package's, and that to a local one.

while [ $# -gt 0 ]; do
  case $1 in
    --del) exit ;;
    --type) type=$2 ;;
    --id) id=$2 ;;
    --package) package=$2 ;;
    --local) target=$2 ;;
  esac
  shift
done
if [ -n "$target" ]; then
  catalog=/etc/xml/$package.xml
else
  catalog=/etc/xml/catalog target=/etc/xml/$package.xml
fi
case $type in
  public) element='delegatePublic publicIdStartString' ;;
  system) element='delegateSystem systemIdStartString' ;;
  *) element='delegateURI uriStartString' ;;
esac

[ -e "$catalog" ] || printf '<?xml version="1.0"?>\n<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">\n\n' >"$catalog"
sed -i '$d' "$catalog"
printf '<%s="%s" catalog="file://%s"/>\n</catalog>\n' "$element" "$id" "$target" >>"$catalog"
