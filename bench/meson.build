python = find_program('python3')
checks = meson.current_source_dir() / 'checks'

embedded_rows = custom_target(
  'embedded rows',
  input: files('rows/gpt2.npy', 'rows/gpt2.labels', 'rows/smollm2.npy', 'rows/smollm2.labels'),
  output: 'embedded.c',
  command: [python, files('embed.py'), '@OUTPUT@', '@INPUT@'],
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

demo = executable(
  'sampler-demo',
  files('demo/constrained.c', 'demo/main.c', 'demo/trace.c', 'demo/view.c'),
  dependencies: tool_dep,
)

speed = static_library(
  'speed',
  files(
    'speed/chains.c',
    'speed/floor.c',
    'speed/library.c',
    'speed/machine.c',
    'speed/main.c',
    'speed/measure.c',
    'speed/plan.c',
    'speed/report_json.c',
    'speed/report_table.c',
    'speed/serving_batches.c',
    'speed/serving_steps.c',
    'speed/synthetic.c',
  ),
  dependencies: tool_dep,
)
speed_objects = speed.extract_all_objects(recursive: false)

bench = executable('sampler-bench', 'speed/peers_none.c', objects: speed_objects, dependencies: tool_dep)

# Built only on request, so that a llama.cpp on the system cannot break the default build.
llama = dependency('llama', method: 'pkg-config', include_type: 'system', required: false)
if llama.found()
  translate_dep = declare_dependency(sources: files('common/translate.c'), dependencies: [tool_dep, llama])
  executable(
    'sampler-bench-peers',
    'speed/peers_llama.c',
    objects: speed_objects,
    dependencies: translate_dep,
    build_by_default: false,
  )
endif

scaling = executable(
  'sampler-scaling',
  files('scaling/chains.c', 'scaling/grammars.c', 'scaling/main.c', 'scaling/shapes.c', 'scaling/trial.c'),
  dependencies: tool_dep,
)

subdir('grammar')

# The scripts start the programs themselves, which they cannot do through an emulator.
if meson.is_cross_build()
  test('demo', demo, suite: 'tools')
else
  foreach name, program : {'demo': demo, 'bench': bench, 'scaling': scaling}
    test(
      name,
      python,
      args: ['-B', checks / 'test_@0@.py'.format(name), program],
      suite: 'tools',
      timeout: 120,
    )
  endforeach
endif
