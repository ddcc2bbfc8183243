# sampler_llama.h has three ways to learn which calls llama.cpp has. Each meets an old and a new mock.
told = ['-DSAMPLER_LLAMA_HAS_BACKEND_SAMPLERS', '-DSAMPLER_LLAMA_HAS_SUPPRESS_TOKENS']
ways = {'told': {'source': 'calls.c', 'old': ['-U__ELF__'], 'new': ['-U__ELF__'] + told}}
if cc.get_define('__ELF__') != ''
  ways += {'linker': {'source': 'calls.c', 'old': [], 'new': []}}
endif
if add_languages('cpp', native: false, required: false)
  ways += {'cpp': {'source': 'calls_from_cpp.cpp', 'old': [], 'new': []}}
endif

foreach age, age_flags : {'old': [], 'new': ['-DMOCK_IS_NEW']}
  mock_tests = static_library(
    'llama_mock_' + age,
    ['mock.c', 'test_mock.c'],
    c_args: age_flags,
    include_directories: [public_include, test_include],
    dependencies: cmocka,
  )
  foreach way_name, way : ways
    name = 'llama_@0@_@1@'.format(age, way_name)
    program = executable(
      'test_' + name,
      way['source'],
      c_args: age_flags + way[age],
      cpp_args: age_flags,
      link_whole: mock_tests,
      link_with: test_support,
      dependencies: [sampler_dep, cmocka, libm],
    )
    test(name, program, suite: 'llama')
  endforeach
endforeach
