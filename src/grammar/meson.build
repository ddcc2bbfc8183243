sampler_sources += files(
  'forced.c',
  'grammar.c',
  'late_start.c',
  'matcher.c',
  'open_tokens.c',
  'prefill.c',
  'prepare.c',
  'sole_token.c',
  'start.c',
  'token_mask.c',
  'refusal.c',
  'token_step.c',
)
