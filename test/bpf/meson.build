# SPDX-License-Identifier: BSD-3-Clause

subdir('differential')
subdir('objects')

custom_target(input: 'helpers.bpf.c', output: 'helpers.bpf.o',
        command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)
subdir('port')

foreach name : ['e2e_rx_callback', 'e2e_verdicts']
    custom_target(input: name + '.bpf.c', output: name + '.bpf.o',
            command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)
endforeach
