sampler_sources += files(
  'cut.c',
  'edit.c',
  'filter.c',
  'layout.c',
  'measure.c',
  'sort.c',
  'step.c',
  'workspace.c',
)
