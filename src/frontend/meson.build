sampler_sources += files(
  'cursor.c',
  'index.c',
  'json_input.c',
  'literal.c',
  'substrings.c',
)
