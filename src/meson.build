sampler_sources = files(
  'base/error.c',
  'base/memory.c',
  'base/numeric.c',
  'base/random.c',
  'base/unicode.c',
  'base/writer.c',
  'chain/chain.c',
  'chain/history.c',
  'chain/sample.c',
  'chain/sequence.c',
  'chain/stages.c',
  'json/decimal.c',
  'json/json.c',
  'json/reader.c',
  'kernels/avx2.c',
  'kernels/avx512.c',
  'kernels/cpu.c',
  'kernels/neon.c',
  'kernels/scalar.c',
  'kernels/softmax.c',
  'samplers/builtin.c',
  'samplers/filters.c',
  'samplers/mirostat.c',
  'samplers/penalties.c',
  'samplers/selectors.c',
  'samplers/temperature.c',
  'samplers/token_lists.c',
  'set/cut.c',
  'set/edit.c',
  'set/filter.c',
  'set/layout.c',
  'set/measure.c',
  'set/sort.c',
  'set/step.c',
  'set/workspace.c',
  'stage/apply.c',
  'stage/group.c',
  'stage/stage.c',
  'text/parse.c',
  'text/scanner.c',
)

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
