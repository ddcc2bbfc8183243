sampler_sources += files(
  'dispatch.c',
  'nested.c',
  'nodes.c',
  'tags.c',
)
