#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# A build with -Dmodels=false: it has no model, says so, and passes the cases of net_xdp.
set -euo pipefail
# shellcheck source=test/common.sh
. "$(dirname "$0")/../common.sh"

export XDPMD_BUILD=$root/build/no-models
# With no sanitizer, this is only the quickest build to compile.
configure_sanitized "$XDPMD_BUILD" none
configure "$XDPMD_BUILD" -Dmodels=false
compile_or_end "$XDPMD_BUILD"
unit_tests "$XDPMD_BUILD" port-xdp
python_tests no_models
