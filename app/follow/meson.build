# SPDX-License-Identifier: BSD-3-Clause

# It links with the plugin or with the runtime's archive, and needs neither with the channel's sink.
libmnl = dependency('libmnl')
follow_includes = [driver_includes, include_directories('..')]
xdpmd_follow = declare_dependency(
        link_with: static_library('xdpmd_follow',
                'error.c',
                'follower.c',
                'links.c',
                'neighbours.c',
                'netlink.c',
                'nexthops.c',
                'publish.c',
                'route_message.c',
                'routes.c',
                'sink_api.c',
                'sink_channel.c',
                'tree.c',
                include_directories: follow_includes,
                dependencies: [dpdk, libmnl]),
        include_directories: follow_includes,
        dependencies: libmnl)
