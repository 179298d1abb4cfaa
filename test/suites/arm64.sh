#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The unit tests and testpmd on arm64, under qemu-user, with Debian's DPDK and its arm64 JIT.
exec "$(dirname "$0")/../arm/run.sh" arm64
