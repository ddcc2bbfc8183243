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

# These come after an engine's own flags, and so undo its -Ofast for this library alone.
library_arguments = cc.get_supported_arguments('-ffp-contract=off', '-fno-fast-math')
if cc.get_argument_syntax() == 'msvc'
  library_arguments += '/fp:precise'
endif

# A linker that collects garbage can then drop single functions, and not only whole files.
library_arguments += cc.get_supported_arguments('-ffunction-sections', '-fdata-sections')

if get_option('default_library') != 'static'
  library_arguments += '-DSAMPLER_BUILD_DLL'
endif

libsampler = library(
  'sampler',
  sampler_sources,
  c_args: library_arguments,
  include_directories: [public_include, internal_include],
  dependencies: libm,
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

sampler_dep = declare_dependency(link_with: libsampler, include_directories: public_include, dependencies: libm)
meson.override_dependency('sampler', sampler_dep)

subdir('install')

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
