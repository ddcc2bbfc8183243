sampler_sources += files(
  'compile.c',
  'dropped.c',
  'ration.c',
  'sources.c',
  'tokenizer.c',
  'tools.c',
)
