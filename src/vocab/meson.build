sampler_sources += files(
  'charset.c',
  'slice.c',
  'spelling.c',
  'trie.c',
  'vocab.c',
)
