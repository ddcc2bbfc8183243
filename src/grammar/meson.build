sampler_sources += files(
  'grammar.c',
  'matcher.c',
  'refusal.c',
  'token_step.c',
)
