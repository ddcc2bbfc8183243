sampler_sources += files(
  'builtin_formats.c',
  'format.c',
  'template_terms.c',
  'tool_list.c',
  'turn.c',
)
