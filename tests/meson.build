# tests/run.py runs these. test_api sees only the shared library, as any other program would.
cmocka = dependency('cmocka')

executable(
  'test_api', 'unit/test_api.c',
  include_directories: includes,
  link_with: libgpupath,
  dependencies: cmocka,
)

executable(
  'test_properties', 'unit/test_properties.c', 'unit/random_machine.c',
  include_directories: includes,
  link_with: core,
  dependencies: [cmocka, libarchive],
)

executable(
  'test_robustness', 'unit/test_robustness.c',
  c_args: [
    '-DSAMPLES="@0@"'.format(meson.current_source_dir() / 'samples'),
    '-DOTHER_SAMPLES="@0@"'.format(meson.current_source_dir() / 'command' / 'samples'),
  ],
  link_args: '-Wl,--wrap=calloc',
  include_directories: includes,
  link_with: core,
  dependencies: [cmocka, libarchive],
)

executable(
  'test_pfc', 'unit/test_pfc.c',
  include_directories: includes,
  link_with: core,
  dependencies: [cmocka, libarchive],
)

executable(
  'test_diagnosis', 'unit/test_diagnosis.c',
  include_directories: includes,
  link_with: core,
  dependencies: [cmocka, libarchive],
)

executable(
  'test_transfer', 'unit/test_transfer.c',
  include_directories: includes,
  link_with: core,
  dependencies: [cmocka, libarchive],
)

executable(
  'test_transfer_api', 'unit/test_transfer_api.c',
  include_directories: includes,
  link_with: libgpupath,
  dependencies: [cmocka, dependency('threads')],
)

executable(
  'test_decide_api', 'unit/test_decide_api.c',
  include_directories: includes,
  link_with: libgpupath,
  dependencies: cmocka,
)

executable('measure', '../examples/measure.c', include_directories: includes, link_with: libgpupath)

# Empty without cuda.h; it is here so that the linters know its flags.
static_library('cuda-declarations', 'unit/cuda_declarations.c', include_directories: includes)

subdir('stand_ins')
subdir('fuzz')
