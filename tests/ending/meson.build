# check_budgets.py needs MaskBench and Llama 3's vocabulary: ./run walks --budgets PATH
foreach name : ['random_budgets', 'ending', 'chain_ending']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: [turn_support, grammar_support, test_support],
    dependencies: [sampler_dep, cmocka, libm],
  )
  test(name, program, suite: 'ending', timeout: 900)
  # The first empties the cache itself, and asks too many questions to run without one.
  if name != 'random_budgets'
    tests_of_grammars += {name: program}
  endif
endforeach
