#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Runs the named suites of test/suites, by default those of CI.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"

default_suites=(unit e2e exec address lint)

usage() {
	echo "usage: test/run.sh [SUITE...]    by default: ${default_suites[*]}"
	for script in "$root"/test/suites/*.sh; do
		printf '  %-12s %s\n' "$(basename "$script" .sh)" "$(sed -n '3s/^# //p' "$script")"
	done
}

# Adds a suite's own lines of the form "3 passed, 1 failed" to the totals. pytest also has errors.
add_up() {
	local number word
	while read -r number word; do
		totals[${word/error/failed}]=$((totals[${word/error/failed}] + number))
	done < <(grep -aE '^[0-9]+ (passed|failed|skipped|error)' "$log" |
		grep -oE '[0-9]+ (passed|failed|skipped|error)')
}

# Tests often wait, and these builds get the time that they leave. A failure shows in the suite's turn.
build_ahead() {
	local suite
	for suite; do
		XDPMD_BUILD_AHEAD=1 nice -n 19 "$root/test/suites/$suite.sh" >/dev/null 2>&1 || true
	done
}

# A run that is cut short, as by a package that cannot be installed, counts as a failure.
finish() {
	rm -f "$log"
	$complete || totals[failed]=$((totals[failed] + 1))
	printf '%s\n' "== summary" "${results[@]}"
	echo "${totals[passed]} passed, ${totals[failed]} failed, ${totals[skipped]} skipped"
	exit $((totals[failed] > 0))
}

[ $# -gt 0 ] || set -- "${default_suites[@]}"
for suite in "$@"; do
	if [ "$suite" = -h ] || [ "$suite" = --help ]; then
		usage
		exit 0
	elif [ ! -x "$root/test/suites/$suite.sh" ]; then
		usage >&2
		exit 2
	fi
done

declare -A totals=([passed]=0 [failed]=0 [skipped]=0)
log=$(mktemp) results=() complete=false
trap finish EXIT
need_package_list build
need_package_list test
ahead=()
for suite in "${@:2}"; do
	! grep -q '^compile_or_end ' "$root/test/suites/$suite.sh" || ahead+=("$suite")
done
if [ ${#ahead[@]} -gt 0 ]; then
	dpdk_source >/dev/null # or two builds would fetch it at once
	build_ahead "${ahead[@]}" &
fi
for suite in "$@"; do
	echo "== $suite"
	began=$SECONDS before=${totals[failed]} status=0 result=ok
	[ "$suite" != "${ahead[0]:-}" ] || wait
	"$root/test/suites/$suite.sh" | tee "$log" || status=$?
	add_up
	# A suite can fail with no case to blame: in its build, in a linter, or in a sanitizer at exit.
	((status == 0 || totals[failed] > before)) || totals[failed]=$((before + 1))
	((totals[failed] == before)) || result=FAILED
	results+=("$(printf '%-12s %-6s %4d s' "$suite" "$result" $((SECONDS - began)))")
done
complete=true
