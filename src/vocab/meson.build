sampler_sources += files(
  'charset.c',
  'slice.c',
  'sort.c',
  'spelling.c',
  'suffixes.c',
  'tokenizer_json.c',
  'trie.c',
  'vocab.c',
)
