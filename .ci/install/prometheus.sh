#!/usr/bin/env bash
# Debian's Prometheus and promtool. The tests start a server of their own on loopback.
set -euo pipefail
. "$(dirname "$0")/../apt.sh"
apt_install prometheus
command -v promtool >/dev/null || apt_install promtool
