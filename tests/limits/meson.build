# Each limit just below and just above, on a 256 KB stack and under caps on memory and time.
# The suite 'large' needs 6 GB, and runs only when it is named: ./run test --suite large

limits_include = [test_include, include_directories('../../tools/common')]

limits_support = static_library(
  'limits_support',
  'caps.c',
  'hostile.c',
  'texts.c',
  '../../tools/common/template.c',
  include_directories: [public_include, limits_include],
  dependencies: cmocka,
)

foreach name : ['work', 'long_output', 'syntax_limits', 'schema_limits', 'turn_limits', 'reply_limits', 'chain_limits', 'collisions', 'large']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: limits_include,
    link_with: [limits_support, test_support],
    dependencies: [name == 'collisions' ? sampler_internal_dep : sampler_dep, cmocka, libm, dependency('threads')],
  )
  test(name, program, suite: name == 'large' ? 'large' : 'limits', timeout: 1800)
endforeach
