#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The tests of what threads share, under ThreadSanitizer.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

build=$root/build/threads
# DPDK's locks and rings have a portable form, in the atomics that the sanitizer understands.
configure_sanitized "$build" thread -Wno-tsan -DRTE_FORCE_INTRINSICS -DRTE_USE_C11_MEM_MODEL
compile_or_end "$build" test/maps/test_maps test/port/{port,cpsw} port-programs \
	test/helpers/test_timers test/bpf/timers.bpf.o
export TSAN_OPTIONS=suppressions=$root/test/support/threads.supp XDPMD_ROWS='@(xdp|*-thread)'
unit_tests "$build" --suite threads
