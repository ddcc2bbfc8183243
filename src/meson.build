# Each folder includes only those before it.
sampler_sources = []
subdir('base')
subdir('kernels')
subdir('set')
subdir('stage')
subdir('vocab')
subdir('samplers')
subdir('text')
subdir('grammar')
subdir('json')
subdir('syntax')
subdir('schema')
subdir('compile')
subdir('chain')
subdir('preset')

internal_include = include_directories('.')

libsampler = library(
  'sampler',
  sampler_sources,
  include_directories: [public_include, internal_include],
  dependencies: libm,
  gnu_symbol_visibility: 'hidden',
  install: true,
)

sampler_dep = declare_dependency(link_with: libsampler, include_directories: public_include, dependencies: libm)

# For tests that call internal functions, which a shared library hides.
sampler_internal_dep = declare_dependency(
  link_with: static_library(
    'sampler-internal',
    objects: libsampler.extract_all_objects(recursive: true),
    build_by_default: false,
  ),
  include_directories: [public_include, internal_include],
  dependencies: libm,
)
