# SPDX-License-Identifier: BSD-3-Clause

port_programs = [custom_target(input: 'port.bpf.c', output: 'port.bpf.o',
        depend_files: ['script.h', '../common.h'],
        command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)]

foreach version : ['1', '2', '3']
    port_programs += custom_target(input: 'upgrade.bpf.c', output: 'upgrade' + version + '.bpf.o',
            depend_files: ['script.h', 'upgrade.h', '../common.h'],
            command: [bpf_cc, '-DVERSION=' + version, '-c', '@INPUT@', '-o', '@OUTPUT@'],
            build_by_default: true)
endforeach
alias_target('port-programs', port_programs)
