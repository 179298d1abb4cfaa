
sources += files(
        'cpu.c',
        'error.c',
        'interface.c',
        'test_run.c',
)
subdir('compile')
subdir('helpers')
subdir('maps')
subdir('object')
subdir('text')
