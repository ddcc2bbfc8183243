sampler_sources += files(
  'anchored.c',
  'categories.c',
  'cursor.c',
  'gbnf.c',
  'gbnf_names.c',
  'gbnf_terminals.c',
  'index.c',
  'regex.c',
  'regex_chars.c',
  'regex_tree.c',
  'regex_trigger.c',
)
