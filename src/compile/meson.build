sampler_sources += files(
  'compile.c',
  'dropped.c',
  'sources.c',
  'tools.c',
  'turns.c',
)
