#!/bin/sh
# Usage: offline.sh CLIENTS PYTHON [PYTEST ARGUMENTS]
# Runs this folder's tests with no network but loopback, and none of the user's environment.
set -eu
clients=$(cd "$1/node_modules/.bin" && pwd)
python=$2
shift 2

# Not in /tmp, where Codex may write without leave, nor under a folder with an agent's settings.
scratch=$(mktemp -d /var/tmp/loopd-clients.XXXXXX)
trap 'rm -rf "$scratch"' EXIT

PATH="$PATH:/usr/sbin:/sbin" unshare --map-root-user --net \
    sh -c 'ip link set lo up && exec env -i "$@"' sh \
    PATH="$(dirname "$(command -v node)"):/usr/local/bin:/usr/bin:/bin" \
    HOME="$scratch" LOOPD_CLIENTS="$clients" \
    "$python" -m pytest tests/clients --basetemp="$scratch/tests" "$@"
