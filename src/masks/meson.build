sampler_sources += files(
  'head_cache.c',
  'loop.c',
  'loop_exits.c',
  'masker.c',
  'pause.c',
  'relax.c',
  'slice_choice.c',
  'stored_mask.c',
  'sweep.c',
  'swept_head.c',
  'trie_walk.c',
)
