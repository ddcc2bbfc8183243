sampler_sources += files(
  'compile.c',
  'sources.c',
  'tokenizer.c',
  'tools.c',
)
