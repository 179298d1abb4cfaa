# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash
# The stress registers interrupt an open driver, whose handler reads registers of its own.
# shellcheck source=test/linux/guest/common.sh
. /guest/common.sh

near_up 1
bind_to vfio-platform 10400000.stress
/build/test/linux/stress /dev/vfio/noiommu-0 10400000.stress
cat /proc/interrupts
