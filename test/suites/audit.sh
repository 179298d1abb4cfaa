#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Random programs that assert the verifier's facts, for AUDIT_SECONDS (600) from AUDIT_SEED (fresh).
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

configure_plain
compile "$root/build" test/compiler/test_compiler
XDPMD_SECONDS=${AUDIT_SECONDS:-600} XDPMD_SEED=${AUDIT_SEED:-$(date +%s)000000} \
	"$root/build/test/compiler/test_compiler" the_verifier_believes_nothing_false 2>&1 |
	grep -v ' 0 test(s)'
