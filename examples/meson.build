# SPDX-License-Identifier: BSD-3-Clause

# What doc/service.md runs.
installed = ['xdp/blocklist', 'xdp/router']

foreach program : installed + ['apps/firewall', 'xdp/bounce', 'xdp/broadcast', 'xdp/drop_count',
        'xdp/redirect', 'xdp/redirect_cpu', 'xdp/redirect_map', 'xdp/socket']
    custom_target(input: program + '.bpf.c',
            output: fs.name(program) + '.bpf.o',
            depend_files: ['apps/firewall.h', 'xdp/frame.h'],
            command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'],
            build_by_default: true,
            install: program in installed,
            install_dir: 'lib/xdpmd')
endforeach

# apps/Makefile builds the same outside this project.
forward = static_library('forward', 'apps/forward.c', dependencies: dpdk)
foreach name : ['firewall', 'linked']
    executable(name, 'apps' / name + '.c',
            include_directories: driver_includes,
            link_with: [forward, xdpmd_plugin],
            link_args: ['-Wl,--push-state,--no-as-needed', xdpmd_plugin.full_path(),
                    '-Wl,--pop-state'],
            dependencies: dpdk)
endforeach
