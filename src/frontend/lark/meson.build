sampler_sources += files(
  'atoms.c',
  'common.c',
  'definitions.c',
  'expressions.c',
  'json_atoms.c',
  'lark.c',
  'nodes.c',
  'resolve.c',
  'rivals.c',
  'scan.c',
)
