# The layers, lowest first. A file includes only from its own folder and those before it, which
# the test 'layers' checks. A nested folder is a layer of its own.
folders = [
  'base',
  'json',
  'kernels',
  'set',
  'stage',
  'vocab',
  'samplers',
  'terms',
  'masks',
  'grammar',
  'ending',
  'frontend',
  'frontend/regex',
  'frontend/gbnf',
  'frontend/schema',
  'frontend/lark',
  'frontend/tags',
  'frontend/turn',
  'compile',
  'chain/text',
  'chain',
  'preset',
  'reply',
  'saving',
]

sampler_sources = []
foreach folder : folders
  subdir(folder)
endforeach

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

# A release is built at -O2. The kernels are unrolled in the source, so -O3 adds nearly a third to
# what a program links, and saves few instructions or none.
optimization = get_option('optimization') == '3' ? ['optimization=2'] : []

# The sources are compiled once. The installed libraries are made of this archive's objects.
sampler_internal = static_library(
  'sampler-internal',
  sampler_sources,
  c_args: library_arguments,
  override_options: optimization,
  include_directories: [public_include, internal_include],
  gnu_symbol_visibility: 'hidden',
  pic: true,
  build_by_default: false,
)

# For tests that call internal functions, which a shared library hides.
sampler_internal_dep = declare_dependency(
  link_with: sampler_internal,
  include_directories: [public_include, internal_include],
  dependencies: libm,
)
