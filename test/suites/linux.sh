#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Linux's own drivers on the models, in User Mode Linux. The first run builds the kernel.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

[ "$(uname -m)" = x86_64 ] || die "User Mode Linux needs an x86-64 host"
need_packages bc bison busybox-static device-tree-compiler ethtool flex linux-source-6.12 make
XDPMD_UML=$("$root/test/linux/kernel.sh")
export XDPMD_UML XDPMD_BUILD=$root/build
configure_plain
compile "$root/build" drivers/librte_net_xdpmd.so.1 app/xdpmd-selftest test/linux/{server,stress}
python_tests linux "$@"
