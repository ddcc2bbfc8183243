# The check_*.py scripts here need jsonschema, and .ci/run runs them.
schema_tests = [
  'schema_keywords',
  'schema_options',
  'schema_guidance',
  'schema_corners',
  'schema_errors',
  'unique',
  'unique_walks',
  'json',
]

foreach name : schema_tests
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [grammar_support, test_support],
    dependencies: [name == 'json' ? sampler_internal_dep : sampler_dep, cmocka, libm, dependency('threads')],
  )
  test(name, program, suite: 'schema', timeout: 900)
  tests_of_grammars += {name: program}
endforeach
