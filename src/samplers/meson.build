sampler_sources += files(
  'builtin.c',
  'filters.c',
  'mirostat.c',
  'penalties.c',
  'selectors.c',
  'temperature.c',
  'token_lists.c',
)
