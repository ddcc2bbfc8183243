sampler_sources += files(
  'compile.c',
  'dropped.c',
  'fingerprints.c',
  'sources.c',
  'syntax_hint.c',
  'tools.c',
  'turns.c',
)
