sampler_sources += files(
  'charset.c',
  'piece_decode.c',
  'slice.c',
  'suffixes.c',
  'token_sort.c',
  'tokenizer_json.c',
  'trie.c',
  'vocab.c',
)
