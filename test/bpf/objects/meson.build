# SPDX-License-Identifier: BSD-3-Clause

foreach name, arguments : {'expiry': [], 'forms': [],
        'iproute2': ['-g0'], 'monitor': [], 'reasons': [], 'relocations': [], 'replace': [],
        'sections': []}
    custom_target(input: name + '.bpf.c', output: name + '.bpf.o',
            command: [bpf_cc, arguments, '-c', '@INPUT@', '-o', '@OUTPUT@'],
            depend_files: '../common.h', build_by_default: true)
endforeach
