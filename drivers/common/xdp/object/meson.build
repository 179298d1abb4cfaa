# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'btf_ext.c',
        'btf_maps.c',
        'core.c',
        'elf_file.c',
        'globals.c',
        'input.c',
        'kernel_types.c',
        'legacy_maps.c',
        'link.c',
        'names.c',
        'object.c',
        'object_maps.c',
        'pins.c',
        'programs.c',
        'types.c',
)
