# The suite 'cache' links the tests of grammars a second time, with modes.c, and runs each in every
# mode. It runs only when it is named: ./run test --suite cache
if not can_wrap
  subdir_done()
endif

cache_modes = static_library(
  'cache_modes',
  'modes.c',
  include_directories: [public_include, internal_include, test_include],
  build_by_default: false,
)

# The first three set their own caches, and the rest hardly run a grammar.
left_out = ['soak', 'cache_use', 'shortcuts', 'batch', 'json', 'spelling', 'tokenizer']

cache_programs = {}
foreach name, program : tests_of_grammars
  if name not in left_out
    cache_programs += {name: {'sources': [], 'objects': program.extract_all_objects(recursive: false)}}
  endif
endforeach
cache_programs += {'modes': {'sources': 'test_modes.c', 'objects': []}}

foreach name, parts : cache_programs
  program = executable(
    'test_' + name + '_cache',
    parts['sources'],
    objects: parts['objects'],
    include_directories: test_include,
    link_args: '-Wl,--wrap=spl_grammar_begin,--wrap=spl_grammar_refresh,--wrap=spl_begin_reading_grammar',
    link_with: [cache_modes, forced_support, preset_support, turn_support, grammar_support, test_support],
    dependencies: [sampler_internal_dep, cmocka, libm, dependency('threads')],
    build_by_default: false,
  )
  foreach mode : ['off', 'tiny', 'flushed']
    test(name + '_' + mode, program, env: {'SAMPLER_TEST_CACHE': mode}, suite: 'cache', timeout: 900)
  endforeach
endforeach
