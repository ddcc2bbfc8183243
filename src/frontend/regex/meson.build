sampler_sources += files(
  'anchored.c',
  'categories.c',
  'characters.c',
  'regex.c',
  'tree.c',
  'trigger.c',
)
