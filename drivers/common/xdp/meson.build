
sources += files(
        'cpu.c',
        'error.c',
        'test_run.c',
)
subdir('compile')
subdir('helpers')
subdir('maps')
subdir('object')
