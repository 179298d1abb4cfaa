# SPDX-License-Identifier: BSD-3-Clause

# Each is a program of its own, with the models and no DPDK.
mac_model_tests = {'core': files('model_core.c')}
mac_model_tests += {'netsec': files('netsec_bench.c', 'netsec_registers.c', 'netsec_rings.c')}
mac_model_tests += {'cpsw': files('cpsw_bench.c', 'cpsw_queues.c', 'cpsw_registers.c',
        'cpsw_switching.c')}
mac_model_tests += {'dwmac': files('dwmac_bench.c', 'dwmac_frames.c', 'dwmac_registers.c',
        'dwmac_rings.c')}
mac_model_tests += {'tsnep': files('tsnep_bench.c', 'tsnep_registers.c', 'tsnep_rings.c',
        'tsnep_time.c')}

bench = static_library('bench', 'bench.c',
        objects: xdpmd_archive.extract_objects(model_sources),
        include_directories: [test_includes, driver_includes],
        dependencies: [cmocka, threads])

foreach name, test_sources : mac_model_tests
    test(name + '_model', executable('test_' + name + '_model', test_sources,
            include_directories: [test_includes, driver_includes],
            link_whole: bench,
            dependencies: [cmocka, threads]), env: test_env, suite: 'mac')
endforeach

test('dwmac_port', executable('test_dwmac_port', 'dwmac_port.c', dependencies: port_fixture),
        env: test_env, suite: 'mac', depends: port_programs, timeout: 300)

test('mac', executable('test_mac',
                'board_fixture.c',
                'mac_boards.c',
                'mac_dma.c',
                'mac_faults.c',
                'mac_main.c',
                'mac_settings.c',
                link_args: '-Wl,--wrap=ioctl,--wrap=open64,--wrap=rte_eal_iova_mode',
                dependencies: port_fixture),
        env: test_env, suite: 'mac', depends: port_programs, timeout: 600)
