# SPDX-License-Identifier: BSD-3-Clause

trio = declare_dependency(
        link_with: static_library('trio', 'traffic.c', 'trio.c', 'trio_events.c', 'trio_maps.c',
                dependencies: [xdpmd_internal, test_support]),
        dependencies: [xdpmd_internal, test_support])

test('kernel',
        executable('test_kernel', 'main.c', 'test_probes.c', 'test_routes.c', 'test_shipped.c',
                dependencies: trio),
        env: test_env, suite: 'kernel', timeout: 300)

executable('compare', 'compare.c', dependencies: trio, build_by_default: false)
