sampler_sources += files(
  'cursor.c',
  'index.c',
  'literal.c',
  'place.c',
)
