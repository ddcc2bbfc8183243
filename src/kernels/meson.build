sampler_sources += files(
  'avx2.c',
  'avx512.c',
  'cpu.c',
  'mask_logits.c',
  'neon.c',
  'scalar.c',
  'simd128.c',
  'softmax.c',
)
