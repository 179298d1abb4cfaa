# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Shared by the scripts here: starting a stock DPDK program with the plugin of this checkout.

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
build=${XDPMD_BUILD:-$root/build}

# launch PROGRAM [EAL OPTION...] [-- OPTION...]: needs no root or hugepages.
launch() {
	local cpus
	[ -f "$build/drivers/librte_net_xdpmd.so" ] ||
		die "there is no plugin in $build: run scripts/build.sh"
	# EAL refuses a plugin's path below a world-writable folder, but not a bare name.
	export LD_LIBRARY_PATH=$build/drivers${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
	# Four lcores share the CPUs that there are, even a single one.
	cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
	exec "$1" -d librte_net_xdpmd.so --no-huge -m 256 --no-pci --lcores "(0-3)@($cpus)" "${@:2}"
}
