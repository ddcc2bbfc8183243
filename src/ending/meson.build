sampler_sources += files(
  'ceiling.c',
  'deadline.c',
  'distance.c',
  'plan.c',
  'ruler.c',
  'search.c',
  'sieve.c',
)
