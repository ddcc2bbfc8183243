# ./run agree --release runs this. The other checks here are scripts.
executable(
  'release_agreement',
  'release.c',
  include_directories: [test_include, include_directories('../../bench/speed')],
  link_with: test_support,
  objects: speed.extract_objects('speed/calls.c', 'speed/synthetic.c'),
  dependencies: [tool_dep, sampler_internal_dep, cmocka, cc.find_library('dl', required: false)],
  build_by_default: false,
)
