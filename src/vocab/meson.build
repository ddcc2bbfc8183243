sampler_sources += files(
  'charset.c',
  'continuation.c',
  'piece_decode.c',
  'slice.c',
  'specials.c',
  'suffixes.c',
  'tail.c',
  'token_sort.c',
  'tokenizer_json.c',
  'trie.c',
  'vocab.c',
)
