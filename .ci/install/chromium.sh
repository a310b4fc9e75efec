#!/usr/bin/env bash
# A browser for the tests of the HTML report and the Dagster UI.
set -euo pipefail
. "$(dirname "$0")/../apt.sh"

command -v chromium >/dev/null || apt_install chromium
