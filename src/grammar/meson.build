sampler_sources += files(
  'grammar.c',
  'late_start.c',
  'matcher.c',
  'prefill.c',
  'token_mask.c',
  'refusal.c',
  'token_step.c',
)
