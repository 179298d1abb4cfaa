# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash
# Our driver reads and writes a mapped window. Plain memory never ends a reset.
# shellcheck source=test/linux/guest/common.sh
. /guest/common.sh

/busybox devmem 0xd000000 32 0x0019010f
/busybox devmem 0xd000008 32 0
/busybox devmem 0xd000804 32 0
/busybox devmem 0xd000814 32 0
bind_to "$DRIVER" d000000.ethernet
self_test net_cpsw0,dev=d000000.ethernet && exit 1
echo "reset register: $(/busybox devmem 0xd000008 32)"
