foreach name : ['marking', 'detection', 'keys']
  program = executable(
    'test_watermark_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [preset_support, test_support],
    dependencies: [sampler_dep, cmocka, libm],
  )
  test('watermark_' + name, program, suite: 'watermark', timeout: 900)
endforeach
