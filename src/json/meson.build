sampler_sources += files(
  'decimal.c',
  'json.c',
  'reader.c',
)
