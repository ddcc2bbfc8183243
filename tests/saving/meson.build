saving_support = static_library(
  'saving_support',
  'saved.c',
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

foreach name : ['chains', 'replies', 'refusals', 'version_1']
  program = executable(
    'test_saved_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [saving_support, reply_support, turn_support, test_support],
    dependencies: [sampler_dep, cmocka, libm],
  )
  test('saved_' + name, program, suite: 'saving', timeout: 900, workdir: meson.current_source_dir())
endforeach
