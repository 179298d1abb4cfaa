# SPDX-License-Identifier: BSD-3-Clause

exec_programs = {}
foreach name, recipe : {
    'chain': ['chain', []],
    'filter': ['filter', []],
    'pinning_filter': ['filter', ['-DPINNING=LIBBPF_PIN_BY_NAME']],
    'map_type': ['map_type', []],
    'monitor': ['monitor', []],
    'root': ['root', []],
    'router': ['router', []],
    'unsafe': ['refused', ['-DCASE=UNSAFE']],
    'socket_lookup': ['refused', ['-DCASE=SOCKET_LOOKUP']],
    'classifier': ['refused', ['-DCASE=CLASSIFIER']],
    'unknown_type': ['refused', ['-DCASE=UNKNOWN_TYPE']],
    'weak_function': ['refused', ['-DCASE=WEAK_FUNCTION']],
}
    exec_programs += {name: custom_target('exec_' + name,
            input: recipe[0] + '.bpf.c',
            output: name + '.bpf.o',
            depend_files: ['datagram.h', 'monitor.h', '../common.h'],
            command: [bpf_cc, recipe[1], '-c', '@INPUT@', '-o', '@OUTPUT@'])}
endforeach
