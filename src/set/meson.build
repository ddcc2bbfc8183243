sampler_sources += files(
  'cut.c',
  'draw.c',
  'edit.c',
  'filter.c',
  'input.c',
  'layout.c',
  'measure.c',
  'reshape.c',
  'sort.c',
  'step.c',
  'workspace.c',
)
