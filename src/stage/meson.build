sampler_sources += files(
  'apply.c',
  'checkpoint.c',
  'group.c',
  'stage.c',
)
