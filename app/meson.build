# SPDX-License-Identifier: BSD-3-Clause

tool_sources = files(
        'tool/capture.c',
        'tool/check.c',
        'tool/commands.c',
        'tool/main.c',
        'tool/output.c',
        'tool/run.c',
)

executable('xdpmd', tool_sources,
        c_args: '-DXDPMD_VERSION="' + meson.project_version() + '"',
        dependencies: [xdpmd_internal, dependency('libpcap')],
        install: true)
