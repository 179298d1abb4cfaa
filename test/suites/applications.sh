#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# DPDK's larger example applications, unmodified, on every MAC.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

configure_plain
compile "$root/build"
XDPMD_BUILD=$root/build python_tests applications "$@"
