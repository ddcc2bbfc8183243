# The scripts here load these through ctypes. The first holds the whole library too.
replay_module = shared_module(
  'sampler-replay',
  files('../speed/floor.c', '../speed/machine.c', 'replay.c'),
  objects: libsampler.extract_all_objects(recursive: true),
  dependencies: tool_dep,
  name_suffix: 'so',
  build_by_default: false,
)

if llama.found()
  shared_module(
    'sampler-llama',
    'peer_llama.c',
    dependencies: [tool_dep, llama],
    name_suffix: 'so',
    build_by_default: false,
  )
endif

# Python can load neither another machine's code nor a sanitizer's.
if not meson.is_cross_build() and get_option('b_sanitize') == 'none'
  test(
    'grammar-bench',
    python,
    args: ['-B', files('../checks/test_grammar_bench.py'), replay_module],
    suite: 'tools',
    timeout: 300,
  )
endif
