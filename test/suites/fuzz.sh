#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# libFuzzer on each of FUZZ_TARGETS (all) for FUZZ_SECONDS (600), under ASan and UBSan.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../../scripts/common.sh"

need_packages clang-19 libclang-rt-19-dev llvm-19
build=$root/build/fuzz
cases=$root/test/fuzz/cases
seed_objects=(test/fuzz/subject.bpf.o test/bpf/helpers.bpf.o
	test/bpf/differential/{legacy,object.v4,tail_calls.v1}.bpf.o)

# The check of function types reads the bytes before a function, and JIT code has none.
CC=clang-19 configure "$build" -Db_sanitize=address,undefined -Db_lundef=false -Doptimization=1 \
	'-Dc_args=-fsanitize=fuzzer-no-link -fno-sanitize=function'
compile "$build" test/fuzz/fuzz "${seed_objects[@]}"

# DWARF is never read, so mutating it would be wasted.
mkdir -p "$build/corpus/object" "$build/findings"
for object in "${seed_objects[@]}"; do
	llvm-strip-19 --strip-debug -o "$build/corpus/object/${object##*/}" "$build/$object"
done

for target in ${FUZZ_TARGETS:-$(ls "$cases")}; do
	echo "Fuzzing $target"
	mkdir -p "$build/corpus/$target"
	if ! XDPMD_BUILD=$build XDPMD_FUZZ=$target UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1 \
		"$build/test/fuzz/fuzz" -max_total_time="${FUZZ_SECONDS:-600}" -timeout=60 \
		-len_control=0 -rss_limit_mb=4096 -artifact_prefix="$build/findings/$target-" \
		"$build/corpus/$target" "$cases/$target" 2>"$build/$target.log"; then
		grep -v '^#[0-9]' "$build/$target.log" | tail -n 60 >&2
		die "once it is mended, keep the input in test/fuzz/cases/$target"
	fi
	grep 'DONE' "$build/$target.log"
done
