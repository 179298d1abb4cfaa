#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Runs the named suites of test/suites, by default those of CI.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"

default_suites=(unit e2e address threads no-models lint)

usage() {
	echo "usage: test/run.sh [SUITE...]    by default: ${default_suites[*]}"
	for script in "$root"/test/suites/*.sh; do
		printf '  %-10s %s\n' "$(basename "$script" .sh)" "$(sed -n '3s/^# //p' "$script")"
	done
}

# Adds up the suites' own lines of the form "3 passed, 1 failed".
total() {
	grep -E '^[0-9]+ (passed|failed|skipped)' "$log" |
		awk -F '[ ,]+' '{ for (i = 2; i <= NF; i++) count[$i] += $(i - 1) }
			END { if (NR) printf "%d passed, %d failed, %d skipped\n",
				count["passed"], count["failed"], count["skipped"] }' || true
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

need_package_list build
need_package_list test
log=$(mktemp)
trap 'rm -f "$log"' EXIT
results=()
status=0
for suite in "$@"; do
	echo "== $suite"
	began=$SECONDS result=ok
	"$root/test/suites/$suite.sh" | tee -a "$log" || result=FAILED status=1
	results+=("$(printf '%-10s %-6s %4d s' "$suite" "$result" $((SECONDS - began)))")
done
printf '%s\n' "== summary" "${results[@]}"
total
exit "$status"
