sampler_sources += files(
  'arena.c',
  'error.c',
  'memory.c',
  'numeric.c',
  'random.c',
  'tuples.c',
  'unicode.c',
  'writer.c',
)
