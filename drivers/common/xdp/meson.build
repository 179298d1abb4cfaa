
sources += files(
        'cpu.c',
        'error.c',
        'interface.c',
        'test_run.c',
)
subdir('compile')
subdir('verify')
subdir('lower')
subdir('execute')
subdir('helpers')
subdir('maps')
subdir('object')
subdir('text')
