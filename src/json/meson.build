sampler_sources += files(
  'decimal.c',
  'json.c',
  'ledger.c',
  'pointer.c',
  'reader.c',
)
