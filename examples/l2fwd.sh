#!/usr/bin/env bash
# SPDX-License-Identifier: BSD-3-Clause
# Builds DPDK's own l2fwd, unmodified, and starts it with the plugin. Arguments are l2fwd's.
set -euo pipefail
# shellcheck source=examples/launch.sh
. "$(dirname "$0")/launch.sh"

need_packages dpdk-doc make
folder=$build/examples/l2fwd
mkdir -p "$folder"
cp -u /usr/share/dpdk/examples/l2fwd/{Makefile,main.c} "$folder"
make -s -C "$folder"
launch "$folder/build/l2fwd" "$@"
