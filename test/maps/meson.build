# SPDX-License-Identifier: BSD-3-Clause

test('maps', executable('test_maps', files(
                'fixture.c',
                'main.c',
                'test_buckets.c',
                'test_creation.c',
                'test_data.c',
                'test_events.c',
                'test_kernel.c',
                'test_model.c',
                'test_populate.c',
                'test_registry.c',
                'test_reuse.c',
                'test_slots.c',
                'test_threads.c',
        ), dependencies: [xdpmd_internal, test_support]),
        env: test_env, suite: ['runtime', 'threads'], timeout: 300)
