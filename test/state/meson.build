# SPDX-License-Identifier: BSD-3-Clause

test('kills', executable('test_kills', 'application.c', 'test_kills.c',
                dependencies: [xdpmd_drivers, test_support,
                        cc.find_library('rte_net_ring', dirs: dpdk_libdir)]),
        env: test_env, suite: 'kills', depends: port_programs, priority: 1, timeout: 600)
