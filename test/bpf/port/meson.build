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

foreach name, versions : {'chain': ['1', '2'], 'guest': ['1', '2'], 'root': ['1']}
    foreach version : versions
        port_programs += custom_target(input: name + '.bpf.c', output: name + version + '.bpf.o',
                depend_files: ['script.h', 'chain.h', '../common.h'],
                command: [bpf_cc, '-DVERSION=' + version, '-c', '@INPUT@', '-o', '@OUTPUT@'],
                build_by_default: true)
    endforeach
endforeach
alias_target('port-programs', port_programs)
