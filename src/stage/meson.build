sampler_sources += files(
  'abilities.c',
  'apply.c',
  'checkpoint.c',
  'group.c',
  'stage.c',
)
