#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Starts the installed dpdk-testpmd with the plugin of this checkout. Needs no root or hugepages.
set -euo pipefail

build=${XDPMD_BUILD:-$(cd "$(dirname "$0")/.." && pwd)/build}
if [ ! -f "$build/drivers/librte_net_xdpmd.so" ]; then
	echo "${0##*/}: there is no plugin in $build: run scripts/build.sh" >&2
	exit 1
fi

# EAL refuses a plugin's path below a world-writable folder, but leaves a bare name to the loader.
export LD_LIBRARY_PATH=$build/drivers${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# Four lcores share the CPUs that there are, even a single one.
cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)

exec dpdk-testpmd -d librte_net_xdpmd.so --no-huge -m 1024 --no-pci --lcores "(0-3)@($cpus)" "$@"
