#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The tool, the examples, and DPDK's own programs with the plugin, run as a user runs them.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../../scripts/common.sh"

configure "$root/build" -Dwerror=true
ninja -C "$root/build"
XDPMD_BUILD=$root/build /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider "$root/test/e2e" "$@"
