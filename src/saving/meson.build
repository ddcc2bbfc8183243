sampler_sources += files(
  'builtin_codecs.c',
  'envelope.c',
  'grammar_codec.c',
  'saved_chain.c',
  'saved_reply.c',
  'saved_stages.c',
  'text_codecs.c',
  'values.c',
)
