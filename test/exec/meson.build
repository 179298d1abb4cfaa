# SPDX-License-Identifier: BSD-3-Clause

# The suite "exec" asks for these by name. It installs bpftool and Go, perhaps after meson has
# looked for programs, so they are found when they are run.
libbpf = dependency('libbpf')
go_env = environment({'CGO_ENABLED': '0', 'GO111MODULE': 'off', 'GOPATH': '/usr/share/gocode',
        'GOCACHE': meson.current_build_dir() / 'go-cache'})

monitor_skeleton = custom_target(input: exec_programs['monitor'],
        output: 'monitor.skel.h',
        command: ['env', '/usr/sbin/bpftool', 'gen', 'skeleton', '@INPUT@', 'name', 'monitor'],
        capture: true)

exec_parts = [
    executable('calls', files('clients/calls/attaching.c', 'clients/calls/batches.c',
                    'clients/calls/creation.c', 'clients/calls/descriptors.c',
                    'clients/calls/elements.c',
                    'clients/calls/main.c', 'clients/calls/objects.c', 'clients/calls/programs.c',
                    'clients/calls/slots.c', 'clients/calls/support.c'),
            # bpf() takes a union, and wants zeros in all that its initialiser does not name.
            c_args: cc.get_supported_arguments('-fzero-init-padding-bits=unions'),
            dependencies: libbpf,
            build_by_default: false),
    executable('skeleton', 'clients/skeleton.c', monitor_skeleton,
            include_directories: [test_includes, include_directories('.', is_system: true)],
            implicit_include_directories: false,
            dependencies: [libbpf, threads],
            build_by_default: false),
    executable('unruly', 'clients/unruly.c', dependencies: [libbpf, threads],
            build_by_default: false),
    custom_target(input: 'clients/cilium.go',
            output: 'cilium',
            env: go_env,
            command: ['env', 'go', 'build', '-o', '@OUTPUT@', '@INPUT@']),
]
foreach name, program : exec_programs
    exec_parts += program
endforeach
alias_target('exec-clients', exec_parts)
