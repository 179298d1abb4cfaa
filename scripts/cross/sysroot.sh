# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2154
# Makes the sysroots for cross builds, once, in the cache. Needs common.sh.

# unpack_packages FOLDER ARCHITECTURE PACKAGE...: unpacks Debian packages and their dependencies.
# apt works on private lists and an empty status here, so dpkg's state stays as it is.
unpack_packages() {
	local folder=$1 architecture=$2 work file
	shift 2
	work=$folder.apt
	mkdir -p "$folder" "$work/lists/partial" "$work/archives/partial"
	: >"$work/status"
	local apt=(apt-get -qq -o "Dir::Cache=$work" -o "Dir::State::lists=$work/lists"
		-o "Dir::State::status=$work/status" -o "Dir::State::extended_states=$work/states"
		-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
		-o Debug::NoLocking=true)
	# Other repositories may lack the architecture; only the download decides.
	if ! { { "${apt[@]}" update || true; } &&
		"${apt[@]}" install --download-only --no-install-recommends "$@"; } >"$work/log" 2>&1; then
		cat "$work/log" >&2
		die "cannot fetch Debian's packages for $architecture"
	fi
	for file in "$work"/archives/*.deb; do
		dpkg-deb -x "$file" "$folder"
	done
	# Absolute links would lead to the build machine's own files.
	find "$folder" -type l -lname '/*' -print0 | while IFS= read -r -d '' file; do
		ln -sfnr "$folder$(readlink "$file")" "$file"
	done
}

# sysroot_constant FOLDER: prints the cross file that goes before those of scripts/cross.
sysroot_constant() {
	printf "[constants]\nsysroot = '%s'\n" "$1"
}

# add_armv7_dpdk SYSROOT: builds the part of DPDK that xdpmd and testpmd need. Debian has none.
add_armv7_dpdk() {
	local sysroot=$1 tree=$1.dpdk libraries
	libraries="'kvargs', 'telemetry', 'eal', 'ring', 'rcu', 'mempool', 'mbuf', 'net', 'meter',"
	libraries+=" 'ethdev', 'pci', 'cmdline', 'hash', 'bpf'"
	echo "Building DPDK for armv7" >&2
	cp -r "$(dpdk_source)" "$tree"
	# No C file changes. DPDK's build offers armv7 only when native, and no choice of libraries.
	sed -i '0,/^    if meson.is_cross_build()$/s//    if false/' "$tree/config/arm/meson.build"
	sed -i "s/^foreach l:libraries\$/foreach l:[$libraries]/" "$tree/lib/meson.build"
	sysroot_constant "$sysroot" >"$tree/sysroot.ini"
	# DPDK's build scripts need the pyelftools of Debian's Python.
	if ! (cd "$tree" && PATH=/usr/bin:$PATH && meson setup build --cross-file sysroot.ini \
		--cross-file "$root/scripts/cross/armv7.ini" --prefix=/usr \
		--libdir=lib/arm-linux-gnueabihf -Ddebug=false -Doptimization=1 \
		-Ddefault_library=shared -Dtests=false -Ddisable_libs= -Denable_apps=test-pmd \
		-Denable_drivers=bus/pci,bus/vdev,mempool/ring,net/af_packet,net/null,net/pcap,net/ring &&
		meson install -C build --destdir "$sysroot") >"$tree/log" 2>&1; then
		tail -n 30 "$tree/log" >&2
		die "cannot build DPDK for armv7"
	fi
}

# Prints the sysroot for arm64 or armv7.
sysroot() {
	local target=$1 folder work
	local packages=(libc6-dev "libgcc-$(gcc -dumpversion)-dev" libbpf-dev libcmocka-dev libelf-dev
		libjansson-dev libmnl-dev libpcap-dev libseccomp-dev)
	folder=$cache/sysroot-$target
	if [ ! -d "$folder" ]; then
		echo "Fetching Debian's packages for $target" >&2
		mkdir -p "$cache"
		work=$(mktemp -d "$cache/fetch.XXXXXX")
		# shellcheck disable=SC2064
		trap "rm -rf ${work@Q}" EXIT
		if [ "$target" = arm64 ]; then
			unpack_packages "$work/root" arm64 "${packages[@]}" libdpdk-dev dpdk-dev
		else
			unpack_packages "$work/root" armhf "${packages[@]}"
			add_armv7_dpdk "$work/root"
		fi
		mv -T "$work/root" "$folder"
	fi
	echo "$folder"
}
