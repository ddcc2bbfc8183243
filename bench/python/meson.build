# speed.py loads this through ctypes. It holds the whole library too.
shared_module(
  'sampler-calls',
  'calls.c',
  objects: libsampler.extract_all_objects(recursive: true),
  dependencies: tool_dep,
  name_suffix: 'so',
  build_by_default: false,
)
