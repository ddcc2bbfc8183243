sampler_sources += files(
  'attributes.c',
  'gbnf.c',
  'macros.c',
  'names.c',
  'terminals.c',
)
