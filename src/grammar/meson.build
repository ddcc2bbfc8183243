sampler_sources += files(
  'grammar.c',
  'matcher.c',
  'token_step.c',
)
