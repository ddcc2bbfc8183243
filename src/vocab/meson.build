sampler_sources += files(
  'charset.c',
  'slice.c',
  'spelling.c',
  'suffixes.c',
  'trie.c',
  'vocab.c',
)
