# SPDX-License-Identifier: BSD-3-Clause

test('follow',
        executable('test_follow', 'network.c', 'test_cases.c', 'test_random.c',
                dependencies: [xdpmd_follow, xdpmd_internal, test_support]),
        env: test_env, suite: 'differential', timeout: 300)
