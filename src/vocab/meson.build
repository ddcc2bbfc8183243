sampler_sources += files(
  'charset.c',
  'piece_decode.c',
  'slice.c',
  'specials.c',
  'suffixes.c',
  'token_sort.c',
  'tokenizer_json.c',
  'trie.c',
  'vocab.c',
)
