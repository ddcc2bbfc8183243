if not add_languages('cpp', native: false, required: false)
  subdir_done()
endif

foreach name, exceptions : {'handles': 'default', 'handles_no_exceptions': 'none'}
  program = executable(
    'test_' + name,
    'test_handles.cpp',
    dependencies: [sampler_dep, cmocka],
    override_options: ['cpp_eh=' + exceptions],
  )
  test(name, program, suite: 'cpp')
endforeach

# It needs a model, so ./run generate --verify builds and runs it.
llama = dependency('llama', method: 'pkg-config', include_type: 'system', required: false)
if llama.found()
  executable('test_llama', 'test_llama.cpp', dependencies: [sampler_dep, cmocka, llama], build_by_default: false)
endif
