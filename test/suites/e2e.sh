#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The tool, the examples, and DPDK's own programs with the plugin, run as a user runs them.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

configure_plain
compile "$root/build"
XDPMD_BUILD=$root/build python_tests e2e "$@"
