# SPDX-License-Identifier: BSD-3-Clause

# DPDK installs its driver headers only on request, and Debian does not ask.
driver_sdk_args = []
if not cc.has_header('ethdev_driver.h', dependencies: dpdk, args: '-DALLOW_INTERNAL_API')
    dpdk_source = get_option('dpdk_source')
    if dpdk_source == '' or not fs.exists(dpdk_source / 'VERSION')
        error('DPDK\'s driver headers are not installed: run scripts/build.sh, '
                + 'or give the source tree of DPDK ' + dpdk.version() + ' as -Ddpdk_source=DIR')
    endif
    source_version = fs.read(dpdk_source / 'VERSION').strip()
    if source_version.split('.').get(0) != dpdk.version().split('.').get(0) \
            or source_version.split('.').get(1) != dpdk.version().split('.').get(1)
        error('dpdk_source holds DPDK ' + source_version + ', but ' + dpdk.version()
                + ' is installed')
    endif
    foreach folder : ['lib/ethdev', 'lib/eal/include', 'drivers/bus/vdev', 'drivers/bus/pci']
        driver_sdk_args += '-idirafter' + dpdk_source / folder
    endforeach
endif

driver_includes = include_directories('.', 'common')
driver_deps = [
        dpdk,
        threads,
        declare_dependency(compile_args: driver_sdk_args),
        cc.find_library('rte_bus_vdev', dirs: dpdk_libdir),
        dependency('libelf'),
        dependency('libbpf'),
        dependency('jansson'),
]

sources = []
# The models need no ethdev, so that other drivers can run on them.
model_sources = []
subdir('common/xdp')
subdir('common/port')
subdir('common/mac')
subdir('common/model')
foreach driver : ['netsec', 'cpsw', 'dwmac', 'tsnep', 'xdp', 'xsk']
    subdir('net' / driver)
endforeach

# Calls inside the plugin bind directly, as they do in the archive.
xdpmd_archive = static_library('rte_net_xdpmd', sources, model_sources,
        c_args: '-fno-semantic-interposition',
        include_directories: driver_includes,
        dependencies: driver_deps,
        pic: true)

xdpmd_plugin = shared_library('rte_net_xdpmd',
        link_whole: xdpmd_archive,
        link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'version.map',
        link_depends: 'version.map',
        dependencies: driver_deps)

# Internal headers and the objects that a program refers to: no driver registers itself.
xdpmd_internal = declare_dependency(link_with: xdpmd_archive,
        include_directories: driver_includes, dependencies: driver_deps)
# The same with every driver.
xdpmd_drivers = declare_dependency(link_whole: xdpmd_archive,
        include_directories: driver_includes, dependencies: driver_deps)
