# SPDX-License-Identifier: BSD-3-Clause

project('xdpmd', 'c',
        version: '1.0.0',
        license: 'BSD-3-Clause',
        meson_version: '>= 1.0',
        default_options: ['c_std=gnu11', 'warning_level=2', 'optimization=2', 'debug=true'])

cc = meson.get_compiler('c')
fs = import('fs')

add_project_arguments('-D_GNU_SOURCE', '-DALLOW_INTERNAL_API', '-DALLOW_EXPERIMENTAL_API',
        '-Wshadow', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wformat=2', '-Wvla',
        '-Wno-format-nonliteral', '-Wno-missing-field-initializers',
        language: 'c')

# Older releases cannot prune their validator's walk.
dpdk = dependency('libdpdk', version: '>= 22.11.6', include_type: 'system')
dpdk_libdir = dpdk.get_variable('libdir')
threads = dependency('threads')

# Programs for the BPF target: [bpf_cc, '-c', '@INPUT@', '-o', '@OUTPUT@'] compiles one.
if get_option('tests') or get_option('examples')
    native_triple = run_command('cc', '-dumpmachine', check: true).stdout().strip()
    bpf_cc = [find_program('clang-19', 'clang', native: true), '-target', 'bpf', '-O2', '-g',
            '-Wall', '-Werror', '-idirafter', '/usr/include' / native_triple]
    # Debian's libxdp1, of the build machine: its objects are the same for every CPU.
    add_project_arguments('-DLIBXDP_OBJECTS="/usr/lib/@0@/bpf"'.format(native_triple),
            language: 'c')
endif

subdir('drivers')
subdir('app')
if get_option('examples')
    subdir('examples')
endif
if get_option('tests')
    subdir('test')
endif
