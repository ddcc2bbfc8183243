sampler_sources += files(
  'apply.c',
  'group.c',
  'stage.c',
)
