preset_support = static_library(
  'preset_support',
  'requests.c',
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

foreach name : ['presets', 'refusals', 'lists', 'constraints', 'clients']
  program = executable(
    'test_preset_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [preset_support, test_support],
    dependencies: [sampler_dep, cmocka, libm],
  )
  test('preset_' + name, program, suite: 'preset', timeout: 900)
  tests_of_grammars += {'preset_' + name: program}
endforeach
