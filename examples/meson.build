# SPDX-License-Identifier: BSD-3-Clause

foreach name : ['bounce', 'broadcast', 'drop_count', 'redirect', 'redirect_cpu', 'redirect_map',
        'socket']
    custom_target(name + '.bpf.o',
            input: 'xdp' / name + '.bpf.c',
            output: name + '.bpf.o',
            depend_files: 'xdp/frame.h',
            command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'],
            build_by_default: true)
endforeach
