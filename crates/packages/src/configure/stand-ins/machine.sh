#!/bin/sh
# Answers for no machine in particular: it is called localhost, has the C locale's paper and /proc, and is a chroot, in
# which scripts start nothing.

case "${0##*/} $*" in
  hostname*) echo localhost ;;
  paperconf*) echo letter ;;
  mountpoint*/proc | ischroot*) ;;
  *) exit 1 ;;
esac
