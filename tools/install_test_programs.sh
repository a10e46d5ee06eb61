#!/bin/sh
# Installs whichever of the programs that the tests start are missing.
set -eu

has() { command -v "$1" >/dev/null; }

missing=""
has postgres || ls /usr/lib/postgresql/*/bin/postgres >/dev/null 2>&1 || missing="$missing postgresql"
has redis-server || missing="$missing redis-server"
has "${CHROMIUM:-chromium}" || has chromium-browser || has google-chrome || missing="$missing chromium"
has pkill || missing="$missing procps"
has git || missing="$missing git"
[ -z "$missing" ] && exit 0

if ! has apt-get; then
    echo "The tests need these programs on PATH:$missing" >&2
    exit 1
fi
echo "Installing:$missing"
[ "$(id -u)" = 0 ] && sudo="" || sudo=sudo
$sudo apt-get update
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install --yes $missing
