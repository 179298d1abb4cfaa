#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Installs the .deb, and a fresh clone of HEAD, each on a private overlay, and uses it. Needs root.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

# Runs in a mount namespace of its own: whatever is installed vanishes with it.
install_and_test() {
	local way=$1 work=$2 folder
	mount -t tmpfs tmpfs "$work/layers"
	for folder in etc usr var; do
		mkdir "$work/layers/$folder" "$work/layers/$folder.work"
		mount -t overlay overlay "/$folder" \
			-o "lowerdir=/$folder,upperdir=$work/layers/$folder,workdir=$work/layers/$folder.work"
	done
	# The package's scripts are not to find this machine's systemd, nor the tool its applications.
	mount -t tmpfs tmpfs /run
	if [ "$way" = package ]; then
		# A slim system may be set to leave manuals out.
		dpkg --path-include='/usr/share/*' -i "$work"/clone/build-deb/xdpmd_*.deb >/dev/null
		export XDPMD_PREFIX=/usr
	else
		meson install -C "$work/clone/build" --no-rebuild --quiet
		ldconfig
		export XDPMD_PREFIX=/usr/local
	fi
	# Nothing may depend on the tree that it came from.
	mount -t tmpfs tmpfs "$work/clone"
	python_tests install
	if [ "$way" = package ]; then
		dpkg --purge xdpmd >/dev/null
		[ -z "$(find "$work"/layers/{etc,usr} -name '*xdpmd*')" ] ||
			die "the package leaves files behind"
	fi
}

if ! unshare --mount true 2>/dev/null; then
	[ "${CI:-}" != true ] || die "a mount namespace needs root"
	echo "Skipped: installing on a private overlay needs root."
	exit 0
fi
need_packages git libsystemd-dev make procps systemd

work=$(mktemp -d /tmp/xdpmd-install.XXXXXX)
trap 'rm -rf "$work"' EXIT
mkdir "$work/layers"
git clone -q "$root" "$work/clone"
"$work/clone/scripts/build-deb.sh" >/dev/null 2>"$work/log" || die "$(cat "$work/log")"
"$work/clone/scripts/build.sh" -Dtests=false -Dexamples=false >"$work/log" 2>&1 ||
	die "$(cat "$work/log")"

export root
export -f die python_tests install_and_test
for way in package clone; do
	echo "From the $way"
	unshare --mount --propagation private bash -euo pipefail -c 'install_and_test "$@"' \
		install.sh "$way" "$work"
done
