#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The XDP programs among Linux's selftests, compared with the host kernel. Needs root.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

need_packages bpftool linux-source-6.12
tree=$cache/selftests-$(dpkg-query -W -f '${Version}' linux-source-6.12)
selftests=$tree/tools/testing/selftests/bpf
rules=$root/test/differential/selftests

extract() {
	mkdir -p "$tree/include/bpf" "$tree/objects"
	tar -xf /usr/src/linux-source-6.12.tar.xz -C "$tree" --strip-components=1 --wildcards \
		'*/tools/testing/selftests/bpf/*' '*/tools/lib/bpf/*.h' '*/tools/include/*' \
		'*/scripts/bpf_doc.py'
	cp "$tree"/tools/lib/bpf/*.h "$tree/include/bpf"
	/usr/bin/python3 "$tree/scripts/bpf_doc.py" --header \
		--filename "$tree/tools/include/uapi/linux/bpf.h" >"$tree/include/bpf/bpf_helper_defs.h"
	bpftool btf dump file /sys/kernel/btf/vmlinux format c >"$tree/include/vmlinux.h"
	touch "$tree/extracted"
}

compile_selftest() {
	local triple
	triple=$(cc -dumpmachine)
	clang-19 -target bpf -mcpu=v4 -O2 -g -w -fms-extensions -D__TARGET_ARCH_x86 \
		-I "$tree/include" -I "$selftests" -I "$tree/tools/include/uapi" \
		-idirafter "/usr/include/$triple" -c "$1" -o "$2"
}

[ -f "$tree/extracted" ] || PATH=$PATH:/usr/sbin extract
configure_plain
compile "$root/build" test/differential/compare

outcomes=$root/build/selftests.txt
: >"$outcomes"
mapfile -t sources < <(grep -lE 'SEC\("\??xdp|struct xdp_md \*' "$selftests"/progs/*.c)
for source in "${sources[@]}"; do
	name=$(basename "$source" .c)
	object=$tree/objects/$name.o
	if [ ! -f "$object" ] && ! compile_selftest "$source" "$object" 2>"$object.log"; then
		echo "not-built $name.o: $(grep -m 1 -o 'error: .*' "$object.log")" >>"$outcomes"
		continue
	fi
	options=()
	[ ! -f "$rules/$name.json" ] || options=(-m "$rules/$name.json")
	status=0
	"$root/build/test/differential/compare" "${options[@]}" "$object" >>"$outcomes" || status=$?
	if [ "$status" -eq 77 ] && [ "${CI:-}" != true ]; then
		echo "Skipped: the comparison needs root."
		exit 0
	fi
	[ "$status" -le 1 ] || die "the comparison of $object ended with status $status"
done

cut -d ' ' -f 1 "$outcomes" | sort | uniq -c
echo "Each program's outcome is in $outcomes"
grep -q '^equal ' "$outcomes" || die "no program was compared"
if grep -E '^(refused|different) ' "$outcomes" | grep -vEf <(grep '^[^#]' "$rules/exceptions"); then
	die "the programs above do not behave as in the kernel"
fi
