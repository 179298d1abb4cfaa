# SPDX-License-Identifier: BSD-3-Clause

test('objects',
        executable('test_objects', 'main.c', 'test_damage.c', 'test_loader.c', 'test_maps_file.c',
                'test_rules.c', 'test_values.c', dependencies: [xdpmd_internal, test_support]),
        env: test_env, suite: 'runtime', timeout: 300)
