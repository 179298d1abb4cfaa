#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Follows a million routes of Linux, and many more random changes than the unit suite does.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

configure_plain
compile "$root/build"
"$root/build/test/follow/test_follow" 'lookups_*' "${ROUTES_SEED:-2}" 3000
XDPMD_ROUTES=1000000 XDPMD_BUILD=$root/build python_tests e2e/test_routing.py
