#!/usr/bin/env bash
set -euo pipefail
. "$(dirname "$0")/../apt.sh"
apt_install postgresql
