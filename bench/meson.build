# The benchmarks. README.md describes them. They build on tools/common.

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

bench_program = executable('sampler-bench', 'speed/peers_none.c', objects: speed_objects, dependencies: tool_dep)

if llama.found()
  executable(
    'sampler-bench-peers',
    'speed/peers_llama.c',
    objects: speed_objects,
    dependencies: translate_dep,
    build_by_default: false,
  )
endif

scaling_program = executable(
  'sampler-scaling',
  files('scaling/chains.c', 'scaling/grammars.c', 'scaling/main.c', 'scaling/shapes.c', 'scaling/trial.c'),
  dependencies: tool_dep,
)

executable('sampler-replies', 'replies.c', dependencies: tool_dep)

subdir('grammar')
