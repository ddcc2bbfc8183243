sampler_sources += files(
  'ceiling.c',
  'deadline.c',
  'detours.c',
  'distance.c',
  'gauge.c',
  'guarded.c',
  'plan.c',
  'search.c',
  'sieve.c',
  'spelt_ends.c',
)
