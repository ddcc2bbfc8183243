sampler_sources += files(
  'arguments.c',
  'parse.c',
  'scanner.c',
)
