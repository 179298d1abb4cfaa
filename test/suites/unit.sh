#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# The cmocka tests of the runtime, the ports and the models, with a short soak.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

configure_plain
compile "$root/build"
unit_tests "$root/build"
