# Built only on request, so that a llama.cpp on the system cannot break the default build.
if llama.found()
  executable(
    'sampler-generate',
    files('main.c', 'model.c', 'options.c', 'picker_libsampler.c', 'picker_llama.c'),
    dependencies: translate_dep,
    build_by_default: false,
  )
endif
