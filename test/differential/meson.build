# SPDX-License-Identifier: BSD-3-Clause

differential = declare_dependency(
        link_with: static_library('differential', 'bursts.c', 'differential.c', 'events.c',
                'maps.c', 'traffic.c', dependencies: [xdpmd_internal, test_support]),
        dependencies: [xdpmd_internal, test_support])

test('differential',
        executable('test_differential', 'main.c', 'test_probes.c', 'test_routes.c',
                'test_shipped.c', dependencies: differential),
        env: test_env, suite: 'differential', timeout: 300)

executable('compare', 'compare.c', dependencies: differential, build_by_default: false)
