#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Starts the installed dpdk-testpmd with the plugin. Arguments are testpmd's.
set -euo pipefail
# shellcheck source=examples/launch.sh
. "$(dirname "$0")/launch.sh"

eal=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
	eal+=("$1")
	shift
done
# Left to itself, testpmd sizes its pool for 32 ports and locks all of it in memory.
launch dpdk-testpmd "${eal[@]}" -- --total-num-mbufs=16384 --no-mlockall "${@:2}"
