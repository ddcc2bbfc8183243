allocation_tests = ['grammars', 'chains', 'requests', 'replies', 'forced', 'saving']
allocation_sources = ['trial.c']
allocation_wraps = []
if can_wrap
  allocation_tests += 'malloc'
  allocation_sources += 'arenas.c'
  allocation_wraps += '-Wl,--wrap=spl_arena_take,--wrap=spl_pool_take'
endif

allocation_support = static_library(
  'allocation_support',
  allocation_sources,
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

foreach name : allocation_tests
  program = executable(
    'test_allocation_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_args: allocation_wraps + (name == 'malloc' ? ['-Wl,--wrap=malloc,--wrap=free'] : []),
    link_whole: allocation_support,
    link_with: [preset_support, grammar_support, test_support],
    dependencies: [sampler_internal_dep, cmocka, libm],
  )
  test('allocation_' + name, program, suite: 'allocation', timeout: 900)
endforeach
