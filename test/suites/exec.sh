#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Unmodified control planes under `xdpmd exec`, beside the host kernel.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

need_package_list exec
configure_plain
compile "$root/build" app/xdpmd drivers/librte_net_xdpmd.so.1 exec-clients
XDPMD_BUILD=$root/build python_tests exec "$@"
