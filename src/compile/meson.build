sampler_sources += files(
  'compile.c',
)
