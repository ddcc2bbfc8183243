reply_support = static_library(
  'reply_support',
  'events.c',
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

foreach name : ['text', 'calls', 'walks', 'phrases', 'loops', 'edges']
  program = executable(
    'test_reply_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [reply_support, turn_support, test_support],
    dependencies: [sampler_dep, cmocka, libm],
  )
  test('reply_' + name, program, suite: 'reply', timeout: 900)
endforeach
