allocation_support = static_library(
  'allocation_support',
  'trial.c',
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

allocation_tests = {'grammars': [], 'chains': [], 'requests': []}
if can_wrap
  allocation_tests += {'malloc': ['-Wl,--wrap=malloc,--wrap=free']}
endif

foreach name, wraps : allocation_tests
  program = executable(
    'test_allocation_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_args: wraps,
    link_with: [allocation_support, preset_support, grammar_support, test_support],
    dependencies: [sampler_internal_dep, cmocka, libm],
  )
  test('allocation_' + name, program, suite: 'allocation', timeout: 900)
endforeach
