# The tools, the benchmarks and the examples, run as their users run them.

# The scripts start the programs themselves, which they cannot do through an emulator.
if meson.is_cross_build()
  test('demo', demo_program, suite: 'tools')
  test('check', check_program, args: [files('../../examples/grammars/arithmetic.gbnf'), '--text', '1 + x'], suite: 'tools')
  foreach name, program : example_programs
    test(name, program, suite: 'examples')
  endforeach
  subdir_done()
endif

python = find_program('python3')

# What each example must print, with its lines joined by spaces.
example_outputs = {
  'smallest': '((the|cat|sat) ?){8}',
  'constrained': '[{]"ok": (true|false)[}]',
  'p_less': 'token 4: 0.545455 token 3: 0.454545',
  'own_sampler': 'token 1: 61.9% token 3: 27.8% token 6: 10.2%',
  'beam_search': 'width 1: Ax, with probability 0.33 width 2: Bx, with probability 0.36',
  'from_cpp': '2 1 3 0',
}
foreach name, program : example_programs
  test(name, python, args: [files('expect_output.py'), program, example_outputs[name]], suite: 'examples')
endforeach

foreach name, program : {'demo': demo_program, 'check': check_program, 'bench': bench_program, 'scaling': scaling_program}
  test(name, python, args: ['-B', files('test_@0@.py'.format(name)), program], suite: 'tools', timeout: 120)
endforeach

# Python cannot load code that was built with a sanitizer.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

# A shared libsampler, whichever kind the build makes.
shared_sampler = shared_module(
  'sampler-shared',
  objects: libsampler.extract_all_objects(recursive: true),
  dependencies: libm,
  name_suffix: 'so',
  build_by_default: false,
)

test(
  'bench-release',
  python,
  args: ['-B', files('test_bench_release.py'), bench_program],
  env: {'SAMPLER_SHARED': shared_sampler.full_path()},
  depends: shared_sampler,
  suite: 'tools',
  timeout: 120,
)

# These need the Python package.
if not is_variable('python_package_path')
  subdir_done()
endif

python_path = environment()
python_path.prepend('PYTHONPATH', python_package_path, meson.project_source_root() / 'tools/common')

foreach name, arguments : {'grammar-bench': [replay_module], 'walks': []}
  test(
    name,
    package_python,
    args: ['-B', files('test_@0@.py'.format(name.underscorify())), arguments],
    env: python_path,
    depends: python_extension,
    suite: 'tools',
    timeout: 300,
  )
endforeach
