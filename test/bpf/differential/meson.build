# SPDX-License-Identifier: BSD-3-Clause

# Each is [source, output, further arguments].
variants = [['legacy', 'legacy', ['-g0']], ['legacy', 'legacy.twin', ['-DTWIN']],
        ['routes', 'routes', []]]
foreach name : ['control', 'events', 'frame', 'instructions', 'maps', 'object', 'pointers',
        'services', 'tail_calls', 'filters', 'sequences', 'timers']
    foreach cpu : ['v1', 'v2', 'v3', 'v4']
        variants += [[name, name + '.' + cpu, ['-mcpu=' + cpu]]]
    endforeach
endforeach

foreach variant : variants
    custom_target(input: variant[0] + '.bpf.c', output: variant[1] + '.bpf.o',
            command: [bpf_cc, variant[2], '-c', '@INPUT@', '-o', '@OUTPUT@'],
            depend_files: ['probe.h', '../common.h'], build_by_default: true)
endforeach
