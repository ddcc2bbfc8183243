# SAMPLER_TEST_ROUNDS=N in the environment multiplies the rounds of every seeded test by N.

test_include = include_directories('.', '../tools/common')
has_guard_pages = host_machine.system() != 'windows'

# With --wrap, the linker puts a test's function in front of the library's.
can_wrap = cc.has_link_argument('-Wl,--wrap=unused') and not get_option('b_lto')

test_support = static_library(
  'test_support',
  '../tools/common/top_list.c',
  'property/operations.c',
  'property/samplers.c',
  'property/sequence_samplers.c',
  'property/step.c',
  'reference/adjustments.c',
  'reference/filters.c',
  'reference/row.c',
  'reference/selectors.c',
  'reference/sequences.c',
  'support/grammar.c',
  'support/heap.c',
  'support/mistakes.c',
  'support/random.c',
  'support/rows.c',
  'support/stages.c',
  'support/test.c',
  has_guard_pages ? ['support/fence.c'] : [],
  include_directories: [public_include, test_include],
  dependencies: cmocka,
)

# The tests whose results rest on the kernels, longest first.
kernel_tests = [
  'property/test_chains',
  'property/test_arrays',
  'property/test_draws',
  'kernels/test_pinned',
  'kernels/test_softmax',
  'kernels/test_reshape',
  'serving/test_rows',
  'serving/test_logprobs',
  'serving/test_residual',
  'unit/test_chain',
  'unit/test_faults',
  'unit/test_samplers',
]

if has_guard_pages
  kernel_tests += 'kernels/test_bounds'
endif

other_tests = [
  'property/test_long_histories',
  'property/test_sparse_rows',
  'property/test_stateful_samplers',
  'serving/test_reports',
  'serving/test_rest',
  'unit/test_apply',
  'unit/test_arguments',
  'unit/test_chain_history',
  'unit/test_custom',
  'unit/test_edges',
  'unit/test_lists',
  'unit/test_memory',
  'unit/test_stages',
  'unit/test_text',
]

# These call internal functions.
internal_tests = [
  'kernels/test_cuts',
  'kernels/test_lower',
  'kernels/test_mask_logits',
  'kernels/test_mass',
  'kernels/test_scan',
  'kernels/test_weights',
  'unit/test_base',
]

# Programs by name, which the suite 'cache' runs again.
tests_of_grammars = {}

builds = [
  {'suffix': '', 'library': sampler_dep, 'tests': kernel_tests + other_tests},
  {'suffix': '', 'library': sampler_internal_dep, 'tests': internal_tests},
]

# Linked ahead of the library, these replace two of its files: AVX-512 is then emulated, and so
# always available.
if get_option('simde') != ''
  simde_kernels = static_library(
    'simde_kernels',
    '../src/kernels/avx512.c',
    '../src/kernels/cpu.c',
    # Without -mfma, SIMDe's fused multiply-add rounds twice.
    c_args: ['-DSPL_SIMDE', '-mfma', '-isystem' + get_option('simde'), '-Wno-psabi'],
    include_directories: [public_include, internal_include],
    override_options: ['optimization=2'],
  )
  simde_dep = declare_dependency(
    link_whole: simde_kernels,
    compile_args: '-DSPL_SIMDE',
    dependencies: sampler_internal_dep,
  )
  builds += {'suffix': '_simde', 'library': simde_dep, 'tests': kernel_tests + internal_tests}
endif

foreach build : builds
  emulated = build['suffix'] == '_simde'
  programs = []
  foreach path : build['tests']
    name = path.split('/test_')[1] + build['suffix']
    program = executable(
      'test_' + name,
      path + '.c',
      include_directories: test_include,
      link_with: test_support,
      dependencies: [build['library'], cmocka, libm],
    )
    programs += program
    # The timeout leaves room for emulators and sanitizers.
    test(name, program, suite: emulated ? 'simde' : path.split('/')[0], timeout: 900)
  endforeach
  if emulated
    alias_target('simde_tests', programs)
  endif
endforeach

subdir('cpp')
subdir('llama')
subdir('docs')
subdir('structure')
subdir('serving')
subdir('grammar')
subdir('schema')
subdir('preset')
subdir('turn')
subdir('reply')
subdir('saving')
subdir('forced')
subdir('ending')
subdir('watermark')
subdir('allocation')
subdir('cache')
subdir('limits')
subdir('fuzz')
if has_tools
  subdir('tools')
  subdir('agreement')
endif

add_test_setup('usual', exclude_suites: ['cache', 'large'], is_default: true)

executable('vector_driver', 'vectors/driver.c', dependencies: sampler_dep)
