sampler_sources += files(
)
