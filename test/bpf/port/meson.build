# SPDX-License-Identifier: BSD-3-Clause

port_programs = custom_target(input: 'port.bpf.c', output: 'port.bpf.o',
        depend_files: ['script.h', '../common.h'],
        command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)
