#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The cmocka tests of the runtime, the ports and the models.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../../scripts/common.sh"

configure "$root/build" -Dwerror=true
ninja -C "$root/build"
meson test -C "$root/build" --no-rebuild --print-errorlogs
