#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Installs and builds what is missing, then runs the benchmark. See --help.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../../scripts/common.sh"

need_packages python3 valgrind
"$root/scripts/build.sh" -Dcallgrind=enabled >&2
exec /usr/bin/python3 -B "$root/app/bench/report" --build "$root/build" "$@"
