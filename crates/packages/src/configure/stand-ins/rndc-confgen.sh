#!/bin/sh
# Stands in for `rndc-confgen -a`. The key never reaches an image, but BIND's script sets up its folders only if it is there.

head -c 32 /dev/urandom >/etc/bind/rndc.key
