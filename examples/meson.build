# Each example, and what it must print, with its lines joined by spaces.
examples = {
  'smallest.c': '((the|cat|sat) ?){8}',
  'constrained.c': '[{]"ok": (true|false)[}]',
  'p_less.c': 'token 4: 0.545455 token 3: 0.454545',
  'own_sampler.c': 'token 1: 61.9% token 3: 27.8% token 6: 10.2%',
}
if add_languages('cpp', native: false, required: false)
  examples += {'from_cpp.cpp': '2 1 3 0'}
endif

foreach source, expected : examples
  name = source.split('.')[0]
  example = executable(name, source, dependencies: sampler_dep)
  if meson.is_cross_build()
    test(name, example, suite: 'examples')
  else
    test(name, python, args: [checks / 'expect_output.py', example, expected], suite: 'examples')
  endif
endforeach

check = executable('sampler-check', 'check_text.c', dependencies: sampler_dep)
if meson.is_cross_build()
  test('check', check, args: [files('grammars/arithmetic.gbnf'), '--text', '1 + x'], suite: 'examples')
else
  test(
    'check',
    python,
    args: ['-B', checks / 'test_check.py', check],
    suite: 'examples',
    timeout: 120,
  )
endif

subdir('generate')
