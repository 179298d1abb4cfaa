# SPDX-License-Identifier: BSD-3-Clause

test('netlink', executable('test_netlink', 'test_netlink.c',
                dependencies: [xdpmd_exec, xdpmd_internal, test_support]),
        suite: 'runtime')
