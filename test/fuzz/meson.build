# SPDX-License-Identifier: BSD-3-Clause

custom_target(input: 'subject.bpf.c', output: 'subject.bpf.o', depend_files: '../bpf/common.h',
        command: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'], build_by_default: true)

fuzz_sources = audit_sources + files('application.c', 'bpf.c', 'client.c', 'code.c',
        'control.c', 'session.c', 'devargs.c', 'fuzz.c',
        'instructions.c', 'maps_file.c', 'netlink.c', 'object.c', 'state.c')

# test/suites/fuzz.sh builds with clang, and instruments everything.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz', fuzz_sources, 'libfuzzer.c', dependencies: [xdpmd_exec, xdpmd_drivers],
            include_directories: test_includes, link_args: '-fsanitize=fuzzer')
endif

test('fuzz cases',
        executable('replay', fuzz_sources, 'replay.c', dependencies: [xdpmd_exec, xdpmd_drivers],
                include_directories: test_includes),
        args: meson.current_source_dir() / 'cases', env: test_env, suite: 'runtime', timeout: 120)
