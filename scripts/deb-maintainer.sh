#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# The package's postinst, prerm and postrm.
set -e

case "$DPKG_MAINTSCRIPT_NAME $1" in
"prerm remove")
	[ ! -d /run/systemd/system ] || systemctl stop xdpmd-host.service
	;;
"postinst configure" | "postrm remove")
	[ ! -d /run/systemd/system ] || systemctl daemon-reload
	;;
"postrm purge")
	rm -f /etc/systemd/system/multi-user.target.wants/xdpmd-host.service
	;;
esac
