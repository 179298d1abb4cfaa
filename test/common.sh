# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Shared by the suites.

# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

# DPDK's headers bring in every x86 intrinsic, and reading those is half of gcc's work.
few_intrinsics=()
[ "$(uname -m)" != x86_64 ] ||
	few_intrinsics=(-D_X86INTRIN_H_INCLUDED -D_IMMINTRIN_H_INCLUDED -include{nmm,x86gpr}intrin.h)

# Sets up build/, with warnings as errors. Its code is that of scripts/build.sh.
configure_plain() {
	# Nobody runs a debugger in CI.
	configure "$root/build" -Dwerror=true "-Dc_args=${few_intrinsics[*]}${CI:+ -g1}"
}

# configure_sanitized FOLDER SANITIZERS [C OPTION...]
configure_sanitized() {
	local options=(-g1 "${few_intrinsics[@]}" "${@:3}")
	configure "$1" "-Db_sanitize=$2" -Doptimization=g -Ddebug=false "-Dc_args=${options[*]}"
}

# compile, for a suite with a folder of its own, which run.sh may ask to build ahead and no more.
compile_or_end() {
	compile "$@"
	[ -z "${XDPMD_BUILD_AHEAD:-}" ] || exit 0
}

# unit_tests FOLDER [MESON TEST OPTION...]: meson counts programs, so this adds up their cases.
unit_tests() {
	local folder=$1 status=0
	shift
	meson test -C "$folder" --no-rebuild --print-errorlogs "$@" || status=$?
	awk '/^\[ RUN  +\]/ { run++ } /^\[ +OK \]/ { passed++ }
		/^\[  SKIPPED \] .* listed below/ { skipped += $(NF - 3) }
		END { printf "%d passed, %d failed, %d skipped\n", passed, run - passed - skipped, skipped }' \
		"$folder/meson-logs/testlog.txt"
	return "$status"
}

# python_tests FOLDER [PYTEST OPTION...]: the tests of a folder in test/.
python_tests() {
	/usr/bin/python3 -B -m pytest "$root/test/$1" "${@:2}"
}
