# SPDX-License-Identifier: BSD-3-Clause

subdir('differential')
subdir('exec')
subdir('objects')
subdir('port')

foreach name : ['e2e_rx_callback', 'e2e_verdicts', 'helpers']
    custom_target(input: name + '.bpf.c', output: name + '.bpf.o',
            command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)
endforeach

foreach name : ['prefetch', 'timers']
    custom_target(input: name + '.bpf.c', output: name + '.bpf.o',
            depend_files: [name + '.h', 'common.h'],
            command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)
endforeach
