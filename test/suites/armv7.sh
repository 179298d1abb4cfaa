#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The unit tests and testpmd on armv7, under qemu-user, with DPDK built from Debian's source and its interpreter.
exec "$(dirname "$0")/../arm/run.sh" armv7
