#!/bin/sh
# Installs SeaweedFS, the S3 server that the slow tests start, as DIR/bin/weed. It needs micromamba.
set -eu
folder=${1:?usage: install_seaweedfs.sh DIR}

micromamba create --yes --prefix "$folder" --override-channels --channel conda-forge seaweedfs
"$folder/bin/weed" version
