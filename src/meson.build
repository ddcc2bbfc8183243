# Each folder includes only those before it.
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
  'frontend',
  'frontend/regex',
  'frontend/gbnf',
  'frontend/schema',
  'compile',
  'chain/text',
  'chain',
  'preset',
]

# Every program links these, and may grow by only 150 KB, so a release build goes easy on them.
# The kernels are unrolled in the source, and the folders built for size mostly check and dispatch.
release_optimization = {
  'base': '2',
  'kernels': '2',
  'set': '2',
  'samplers': '2',
  'stage': 's',
  'chain/text': 's',
  'chain': 's',
}
is_release = get_option('optimization') == '3' and not get_option('debug')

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

size_arguments = cc.get_supported_arguments('-fno-align-functions', '-fno-align-jumps')
if host_machine.system() == 'linux'
  size_arguments += cc.get_supported_arguments('-fno-asynchronous-unwind-tables')
endif

all_sources = []
sampler_objects = []
foreach folder : folders
  sampler_sources = []
  subdir(folder)
  all_sources += sampler_sources

  is_kept_small = is_release and folder in release_optimization
  part = static_library(
    folder.underscorify(),
    sampler_sources,
    c_args: library_arguments + (is_kept_small ? size_arguments : []),
    override_options: is_kept_small ? ['optimization=' + release_optimization[folder]] : [],
    include_directories: [public_include, internal_include],
    gnu_symbol_visibility: 'hidden',
    pic: true,
    build_by_default: false,
  )
  sampler_objects += part.extract_all_objects(recursive: false)
endforeach
sampler_sources = all_sources

# For tests that call internal functions, which a shared library hides.
sampler_internal_dep = declare_dependency(
  link_with: static_library('sampler-internal', objects: sampler_objects, build_by_default: false),
  include_directories: [public_include, internal_include],
  dependencies: libm,
)
