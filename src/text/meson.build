sampler_sources += files(
  'parse.c',
  'scanner.c',
)
