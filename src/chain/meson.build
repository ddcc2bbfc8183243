sampler_sources += files(
  'chain.c',
  'grammar_stage.c',
  'history.c',
  'sample.c',
  'sequence.c',
  'stages.c',
)
