#!/bin/sh
# Starts Loopwright from its bundle. The SQLite binding is compiled for one system and one major version of Node.js.
set -eu
made_for="@PLATFORM@"
major="@NODE_MAJOR@"

refuse() {
  printf 'error: %s\n' "$1" >&2
  exit 1
}

home=$(dirname "$(dirname "$(readlink -f "$0")")")
here=$(uname -sm)
[ "$here" = "$made_for" ] ||
  refuse "This bundle is for $made_for, and this machine is $here. Make one on a machine like this."

if [ -e "$home/node/node" ]; then
  node="$home/node/node"
else
  node=$(command -v node) || refuse "This bundle needs Node.js $major, and there is no node on the PATH."
fi

version=$("$node" --version 2>&1) ||
  refuse "$node does not start here: $version. Make the bundle on a machine with the same C library, or an older one."
case "$version" in
"v$major".*) ;;
*) refuse "This bundle needs Node.js $major, and $node is $version. Put $major on the PATH, or make a bundle with this one." ;;
esac

exec "$node" "$home/dist/cli/loopwright" "$@"
