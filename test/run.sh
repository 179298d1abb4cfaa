#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Runs the named suites of test/suites, by default those of CI.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"

[ $# -gt 0 ] || set -- unit
for suite in "$@"; do
	if [ ! -x "$root/test/suites/$suite.sh" ]; then
		echo "usage: test/run.sh [SUITE...]" >&2
		for script in "$root"/test/suites/*.sh; do
			printf '  %-10s %s\n' "$(basename "$script" .sh)" "$(sed -n '3s/^# //p' "$script")" >&2
		done
		exit 2
	fi
done

need_package_list build
need_package_list test
for suite in "$@"; do
	echo "== $suite"
	"$root/test/suites/$suite.sh"
done
