# The others here rest on the kernels, and are listed with those.
foreach name : ['speculation', 'batch', 'verify', 'changing_row']
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: test_include,
    link_with: test_support,
    dependencies: [sampler_dep, cmocka, libm, dependency('threads')],
  )
  test(name, program, suite: 'serving', timeout: 900)
  if name != 'changing_row'
    tests_of_grammars += {name: program}
  endif
endforeach

# Where the portable kernels use generic vectors, this tests their plain C against the others.
test(
  'rows_plain_c',
  executable(
    'test_rows_plain_c',
    'test_rows.c',
    '../../src/kernels/scalar.c',
    c_args: '-DSPL_PLAIN_C',
    include_directories: test_include,
    link_with: test_support,
    dependencies: [sampler_internal_dep, cmocka],
  ),
  suite: 'serving',
  timeout: 900,
)
