sampler_sources += files(
  'batch.c',
  'chain.c',
  'grammar_stage.c',
  'history.c',
  'preview.c',
  'run.c',
  'sample.c',
  'sequence.c',
  'stages.c',
  'typed_calls.c',
  'verify.c',
)
