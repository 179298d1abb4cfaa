# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Shared by the project's scripts: where things are, and how to get what is missing.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/xdpmd

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# A script's argument -Ddpdk_source=DIR means the same as DPDK_SOURCE=DIR in its environment.
for argument; do
	[[ $argument != -Ddpdk_source=* ]] || DPDK_SOURCE=${argument#*=}
done
[ -z "${DPDK_SOURCE:-}" ] || { DPDK_SOURCE=$(realpath -m "$DPDK_SOURCE") && export DPDK_SOURCE; }

# Installs those of the named Debian packages that are missing.
need_packages() {
	local package missing=() sudo=()
	for package in "$@"; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
			missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	if [ "$(id -u)" -ne 0 ]; then
		command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
		sudo=(sudo)
	fi
	echo "Installing ${missing[*]}" >&2
	"${sudo[@]}" apt-get -qq update >&2 || echo "Some package lists were not updated" >&2
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get -qq install --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs the packages of one list in scripts/packages.
need_package_list() {
	local packages
	mapfile -t packages < <(grep -v '^\(#\|$\)' "$root/scripts/packages/$1")
	need_packages "${packages[@]}"
}

# Prints the folder of the installed DPDK's source: DPDK_SOURCE, or else Debian's, fetched once.
# apt works on private lists here, so this needs no root and no deb-src entry.
dpdk_source() {
	local version tree work file
	version=$(dpkg-query -W -f '${source:Upstream-Version}' libdpdk-dev)
	tree=${DPDK_SOURCE:-$cache/dpdk-$version}
	[[ -z ${DPDK_SOURCE:-} || -f $tree/VERSION ]] || die "$tree is not a source tree of DPDK"
	if [ ! -d "$tree" ]; then
		echo "Fetching the source of DPDK $version" >&2
		mkdir -p "$cache"
		work=$(mktemp -d "$cache/fetch.XXXXXX")
		mkdir -p "$work/lists/partial" "$work/sources" "$work/tree"
		for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
			[ ! -f "$file" ] || sed -e '/^deb-src /d' -e 's/^deb /deb-src /' \
				-e 's/^Types:.*/Types: deb-src/' "$file" >"$work/sources/${file##*/}"
		done
		local apt=(apt-get -qq -o Dir::Etc::sourcelist=/dev/null -o "Dir::Cache=$work"
			-o "Dir::Etc::sourceparts=$work/sources" -o "Dir::State::lists=$work/lists")
		# Other repositories may have no sources; only the download decides.
		if ! (cd "$work" && { "${apt[@]}" update || true; } &&
			"${apt[@]}" source --download-only dpdk) >"$work/log" 2>&1; then
			cat "$work/log" >&2
			rm -rf "$work"
			die "cannot fetch Debian's source package dpdk. Unpack any DPDK ${version%.*} release" \
				"from https://core.dpdk.org/download/, and run again with DPDK_SOURCE=DIR"
		fi
		tar -xf "$work"/dpdk_*.orig.tar.xz -C "$work/tree" --strip-components=1
		mv -T "$work/tree" "$tree"
		rm -rf "$work"
	fi
	echo "$tree"
}

# configure FOLDER [MESON OPTION...]: sets up a build folder, or updates its options.
configure() {
	local folder=$1 source
	shift
	source=$(dpdk_source)
	if [ -f "$folder/build.ninja" ]; then
		meson configure "$folder" "$@" "-Ddpdk_source=$source" >/dev/null
		ninja -C "$folder" build.ninja >/dev/null || die "meson cannot update $folder"
	elif ! meson setup "$folder" "$root" "$@" "-Ddpdk_source=$source" >/dev/null; then
		tail -n 3 "$folder/meson-logs/meson-log.txt" >&2
		die "meson setup failed"
	fi
}

# compile FOLDER [TARGET...]: builds, with a line for each step only on a terminal.
compile() {
	local quiet=()
	[ -t 1 ] || quiet=(--quiet)
	ninja "${quiet[@]}" -C "$@"
}
