# Each name is a file test_NAME.c here. Longest first.
grammar_tests = [
  'masks',
  'shortcuts',
  'hard_kinds',
  'triggers',
  'soak',
  'weak_spots',
  'vocab',
  'grammar_memory',
  'cache_use',
  'threads',
  'many_masks',
  'matcher',
  'late_start',
  'special_tokens',
  'grammar_stage',
  'grammar_faults',
  'refusal',
  'gbnf',
  'ebnf',
  'lark',
  'lark_mistakes',
  'regex',
  'assertions',
  'spelling',
  'tokenizer',
  'tools',
]

grammar_support = static_library(
  'grammar_support',
  '../property/grammars.c',
  '../property/vocabularies.c',
  '../property/walk.c',
  '../reference/earley.c',
  '../reference/output.c',
  '../reference/source.c',
  '../reference/tree.c',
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
  tests_of_grammars += {name: program}
endforeach

# These look inside the grammar: at its turns, and at its terms.
foreach name : ['waiting', 'checks']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: test_support,
    dependencies: [sampler_internal_dep, cmocka, libm, dependency('threads')],
  )
  test(name, program, suite: 'grammar', timeout: 900)
endforeach
