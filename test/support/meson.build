# SPDX-License-Identifier: BSD-3-Clause

# Routes the product's allocations through failing_alloc.c.
support_link_args = []
foreach allocator : ['malloc', 'calloc', 'realloc', 'strdup', 'aligned_alloc', 'mmap', 'mmap64',
        'rte_malloc', 'rte_zmalloc', 'rte_malloc_socket', 'rte_zmalloc_socket',
        'rte_memzone_reserve_aligned']
    support_link_args += '-Wl,--wrap=' + allocator
endforeach

test_support = declare_dependency(
        link_with: static_library('support', 'built.c', 'burst.c', 'failing_alloc.c', 'kernel.c',
                'pages.c', 'scratch.c',
                c_args: '-DBUILD_ROOT="' + meson.project_build_root() + '"',
                include_directories: [test_includes, driver_includes],
                dependencies: [cmocka, driver_deps]),
        link_args: support_link_args + ['-Wl,--undefined=failing_alloc_arm'],
        include_directories: test_includes,
        dependencies: cmocka)
