# speed.py loads this through ctypes. It holds the whole library too.
shared_module(
  'sampler-calls',
  'calls.c',
  objects: libsampler.extract_all_objects(recursive: true),
  dependencies: tool_dep,
  # As in the package, the library's functions call each other directly.
  link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic'),
  name_suffix: 'so',
  build_by_default: false,
)
