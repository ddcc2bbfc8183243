# The scripts here load these through ctypes. The first holds the whole library too.
replay_module = shared_module(
  'sampler-replay',
  files('../speed/floor.c', '../speed/machine.c', 'replay.c', 'two_threads.c'),
  objects: libsampler.extract_all_objects(recursive: true),
  dependencies: [tool_dep, dependency('threads')],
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
