forced_support = static_library(
  'forced_support',
  'words.c',
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

foreach name : ['forced_walks', 'healed_walks', 'forced_text', 'forced_stages', 'healing', 'prefill']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [forced_support, turn_support, grammar_support, test_support],
    dependencies: [sampler_dep, cmocka, libm],
  )
  test(name, program, suite: 'forced', timeout: 900)
  tests_of_grammars += {name: program}
endforeach
