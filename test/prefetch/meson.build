# SPDX-License-Identifier: BSD-3-Clause

test('prefetch',
        executable('test_prefetch', 'main.c', 'test_scouts.c', 'test_switch.c', 'test_tries.c',
                dependencies: [xdpmd_internal, test_support]),
        env: test_env, suite: 'runtime', timeout: 120)
