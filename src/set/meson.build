sampler_sources += files(
  'cut.c',
  'edit.c',
  'filter.c',
  'layout.c',
  'measure.c',
  'reshape.c',
  'sort.c',
  'step.c',
  'workspace.c',
)
