turn_support = static_library(
  'turn_support',
  'model.c',
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

foreach name : ['formats', 'turns', 'reasoning', 'tags', 'styles', 'tool_lists', 'output']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [turn_support, test_support],
    dependencies: [sampler_dep, cmocka, libm],
  )
  test(name, program, suite: 'turn', timeout: 900)
  tests_of_grammars += {name: program}
endforeach
