#!/usr/bin/env bash
# Installs Azurite, Microsoft's Blob Storage emulator, under .tools/.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Later releases need Node.js 22.
version=3.35.0
target=.tools/azurite
if grep -qs "\"version\": \"$version\"" "$target/node_modules/azurite/package.json"; then
  exit 0
fi
if ! command -v npm >/dev/null; then
  . .ci/apt.sh
  apt_install nodejs npm
fi
npm install --prefix "$target" --ignore-scripts --no-audit --no-fund --loglevel=error \
  "azurite@$version"
