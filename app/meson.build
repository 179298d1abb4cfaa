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

# The benchmark runs the examples too, and only on the machine that builds it.
if get_option('examples') and not meson.is_cross_build()
    subdir('bench')
endif

executable('xdpmd-selftest', 'selftest/main.c',
        c_args: '-DXDPMD_VERSION="' + meson.project_version() + '"',
        include_directories: driver_includes,
        link_with: xdpmd_plugin,
        dependencies: dpdk,
        install: true)
