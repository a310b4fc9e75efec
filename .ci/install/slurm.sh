#!/usr/bin/env bash
# Debian's Slurm with its accounting database, which the tests start in a private network namespace.
set -euo pipefail
. "$(dirname "$0")/../apt.sh"
apt_install slurmctld slurmd slurm-client slurmdbd slurm-wlm-basic-plugins slurm-wlm-mysql-plugin \
  munge mariadb-server iproute2 util-linux
