# SPDX-License-Identifier: BSD-3-Clause

# Each is a program of its own, with the models and no DPDK.
model_tests = {'core': files('core.c')}
foreach mac : macs
    subdir(mac)
endforeach

model_fixture = declare_dependency(
        link_whole: static_library('model_fixture', 'fixture.c',
                objects: xdpmd_archive.extract_objects(model_sources),
                include_directories: [test_includes, driver_includes],
                dependencies: cmocka),
        include_directories: [test_includes, driver_includes],
        dependencies: [cmocka, threads])

foreach name, test_sources : model_tests
    test(name + '_model', executable('test_' + name, test_sources, dependencies: model_fixture),
            suite: 'model')
endforeach
