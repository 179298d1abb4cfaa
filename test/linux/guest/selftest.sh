# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=dash
# The loopback tests that Linux's driver has for its silicon.
# shellcheck source=test/linux/guest/common.sh
. /guest/common.sh

near_up 1
ethtool --test near1 offline
