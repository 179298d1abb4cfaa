# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash
# Our driver takes the device from Linux's, by the commands that it asks for, and tests it.
# shellcheck source=test/linux/guest/common.sh
. /guest/common.sh

near_up 1
self_test "net_${MAC}0,dev=10000000.ethernet" >/run/refusal 2>&1 && exit 1
cat /run/refusal
# The guest's VFIO is built in.
sed -n 's/.*as root: modprobe [^;]*; //p' /run/refusal | dash -e
self_test "net_${MAC}0,dev=10000000.ethernet"
