sampler_sources += files(
  'decimal.c',
  'json.c',
  'pointer.c',
  'reader.c',
)
