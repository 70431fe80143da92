#!/usr/bin/env bash
# seed.sh ARCHIVE NAME: fills a bundle's folder from a `docker save` archive, as the installer of an
# offline node would. It runs on the node, so it uses only what kind's node image has.
set -euo pipefail
archive=$1
folder=/var/lib/bundles/$2

member() { tar -xOf "$archive" "$1"; }

mkdir -p "$folder"
member manifest.json | jq -r '.[0].Layers[]' | while read -r layer; do
  member "$layer" | gzip -dcf | tar -xC "$folder"
done
config=$(member manifest.json | jq -r '.[0].Config')
member "$config" | jq '{owner: "seed", layers: .rootfs.diff_ids}' >"$folder/.bundle.json"
