sampler_sources += files(
  'ceiling.c',
  'deadline.c',
  'detours.c',
  'distance.c',
  'plan.c',
  'ruler.c',
  'search.c',
  'sieve.c',
)
