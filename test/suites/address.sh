#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The unit tests, and the tool on files, under AddressSanitizer and UndefinedBehaviorSanitizer.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

export XDPMD_BUILD=$root/build/address
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1
configure_sanitized "$XDPMD_BUILD" address,undefined
compile "$XDPMD_BUILD"
unit_tests "$XDPMD_BUILD"
python_tests e2e -k 'test_tool_files or test_limits'
