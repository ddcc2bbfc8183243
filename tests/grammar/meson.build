# Each name is a file test_NAME.c here. Longest first.
grammar_tests = [
  'syntax_limits',
  'gbnf',
  'regex',
  'spelling',
]

grammar_support = static_library(
  'grammar_support',
  '../support/grammar.c',
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

foreach name : grammar_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [grammar_support, test_support],
    dependencies: [sampler_dep, cmocka, libm, dependency('threads')],
  )
  test(name, program, suite: 'grammar', timeout: 900)
endforeach
