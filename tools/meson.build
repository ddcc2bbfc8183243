# The programs behind ./run. They use the library and common/, and nothing of bench/ or tests/.

embedded_rows = custom_target(
  'embedded rows',
  input: files('rows/gpt2.npy', 'rows/gpt2.labels', 'rows/smollm2.npy', 'rows/smollm2.labels'),
  output: 'embedded.c',
  command: [find_program('python3'), files('common/embed.py'), '@OUTPUT@', '@INPUT@'],
)

# Unlike the library, the tools use the system's clock, terminal and scheduler.
tool_base_dep = declare_dependency(
  compile_args: '-D_GNU_SOURCE',
  include_directories: include_directories('common'),
  dependencies: [sampler_dep, libm, dependency('threads')],
)
tool_dep = declare_dependency(
  link_with: static_library(
    'tool',
    files('common/npy.c', 'common/recording.c', 'common/template.c', 'common/tool.c'),
    embedded_rows,
    dependencies: tool_base_dep,
  ),
  dependencies: tool_base_dep,
)

demo_program = executable(
  'sampler-demo',
  files('demo/constrained.c', 'demo/main.c', 'demo/trace.c', 'demo/view.c', 'demo/watermark.c'),
  dependencies: tool_dep,
)

check_program = executable('sampler-check', 'check/main.c', dependencies: sampler_dep)

# What uses llama.cpp is built only on request, so that a llama.cpp on the system cannot break the
# default build.
llama = dependency('llama', method: 'pkg-config', include_type: 'system', required: false)
if llama.found()
  translate_dep = declare_dependency(sources: files('common/translate.c'), dependencies: [tool_dep, llama])
  executable(
    'sampler-generate',
    files(
      'generate/main.c',
      'generate/model.c',
      'generate/options.c',
      'generate/picker_libsampler.c',
      'generate/picker_llama.c',
      'generate/reply_loop.c',
    ),
    dependencies: translate_dep,
    build_by_default: false,
  )

  server_deps = []
  foreach name : ['libevent', 'jansson']
    server_deps += dependency(name, method: 'pkg-config', include_type: 'system', required: false, disabler: true)
  endforeach
  executable(
    'sampler-serve',
    files(
      'serve/engine.c',
      'serve/main.c',
      'serve/prompt.c',
      'serve/requests.c',
      'serve/responses.c',
      'serve/sampling.c',
    ),
    dependencies: [tool_dep, llama] + server_deps,
    build_by_default: false,
  )
endif
