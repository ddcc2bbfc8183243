sampler_sources += files(
  'gbnf.c',
  'names.c',
  'terminals.c',
)
