#!/usr/bin/env bash
# Sees to the programs that the tests need beyond Python. As root on Debian it installs them.
set -euo pipefail

missing=()
need() { command -v "$1" >/dev/null || missing+=("$2"); }
need git git
need ssh openssh-client
need java openjdk-17-jre-headless
need ps procps
need unshare util-linux
need chromium chromium
need openssl openssl
# The package gssapi has no wheels for Linux.
need gcc gcc
need krb5-config libkrb5-dev

if ((${#missing[@]})); then
  if ((EUID)) || ! command -v apt-get >/dev/null; then
    echo "The tests need more programs. On Debian: sudo apt-get install ${missing[*]}" >&2
    exit 1
  fi
  apt-get update -qq
  apt-get install -y -qq "${missing[@]}"
fi
