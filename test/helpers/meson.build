# SPDX-License-Identifier: BSD-3-Clause

test('helpers',
        executable('test_helpers', 'main.c', 'test_buffers.c', 'test_programs.c', 'test_routing.c',
                'test_table.c',
                c_args: '-DSUPPORT_PAGE="@0@"'.format(meson.project_source_root() / 'doc/support.md'),
                dependencies: [xdpmd_internal, test_support]),
        env: test_env, suite: 'runtime', timeout: 120)

test('timers',
        executable('test_timers', 'test_timers.c', dependencies: [xdpmd_internal, test_support]),
        env: test_env, suite: ['runtime', 'threads'], timeout: 300)
