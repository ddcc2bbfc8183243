sampler_sources += files(
  'arena.c',
  'error.c',
  'ieee.c',
  'memory.c',
  'numeric.c',
  'random.c',
  'subnormals.c',
  'tuples.c',
  'unicode.c',
  'version.c',
  'writer.c',
  'x86_features.c',
)
