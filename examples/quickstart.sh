#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Installs what is missing, builds the plugin, and sends a capture through dpdk-testpmd on the
# netsec model, with Debian's xdp-filter program and one rule.
set -euo pipefail
# shellcheck source=examples/launch.sh
. "$(dirname "$0")/launch.sh"

frames=100 # in sample.pcap
patience=120

need_package_list build
if [ ! -f "$build/build.ninja" ]; then
	configure "$build"
fi
echo "Building the plugin" >&2
compile "$build" drivers/librte_net_xdpmd.so.1 >&2 || die "the build failed"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
# A relative name, since a devarg cannot hold every character that a path can.
ln -s "$root/examples" .
filter=$(dpkg -L libxdp1 | grep '/xdpfilt_alw_ip\.o$')

arguments=(--vdev "net_netsec0,wire=net_pcap0,xdp=$filter,xdp_maps=examples/quickstart.json"
	--vdev 'net_pcap0,rx_pcap=examples/sample.pcap' -- -ia --no-flush-rx)
echo "Rule: drop what comes from 192.0.2.66"
echo "examples/testpmd.sh ${arguments[*]}"
coproc testpmd {
	RUNTIME_DIRECTORY=$work exec stdbuf -oL "$root/examples/testpmd.sh" "${arguments[@]}" 2>log
}
exec {commands}>&"${testpmd[1]}" {answers}<&"${testpmd[0]}"
trap '' PIPE

fail() {
	echo quit 1>&"$commands" 2>/dev/null || true
	cat log >&2
	die "$1"
}

# Reads the port's counters into `counts`. The second command marks the end of the first's answer.
declare -A counts
read_counters() {
	local line
	printf 'show port xstats 0\nshow config fwd\n' 1>&"$commands" 2>/dev/null || return 1
	while read -r -t $patience -u "$answers" line; do
		[[ $line != *'packet forwarding - ports='* ]] || return 0
		[[ ! $line =~ ^([a-z_]+)\ *:\ *([0-9]+)$ ]] || counts[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
	done
	return 1
}

SECONDS=0
until [ $((${counts[xdp_pass]:-0} + ${counts[xdp_drop]:-0})) -ge $frames ]; do
	read_counters || fail "testpmd ended early"
	[ $SECONDS -lt $patience ] || fail "the frames did not arrive"
	sleep 0.05
done
echo quit >&"$commands"
cat <&"$answers" >/dev/null
wait

echo
for name in rx_good_packets xdp_pass xdp_drop xdp_tx xdp_redirect xdp_aborted model_violations; do
	printf '%-17s %4d\n' $name "${counts[$name]}"
done
