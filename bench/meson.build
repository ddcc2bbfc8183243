# The benchmarks. README.md describes them. They build on tools/common.

speed = static_library(
  'speed',
  files(
    'speed/calls.c',
    'speed/chains.c',
    'speed/floor.c',
    'speed/library.c',
    'speed/machine.c',
    'speed/main.c',
    'speed/measure.c',
    'speed/plan.c',
    'speed/report_json.c',
    'speed/report_table.c',
    'speed/row_buffer.c',
    'speed/serving_batches.c',
    'speed/serving_steps.c',
    'speed/synthetic.c',
  ),
  dependencies: tool_dep,
)

# The library is linked statically, so that a release that is loaded beside it cannot bind to it.
speed_dep = declare_dependency(
  link_whole: [speed, sampler_internal],
  dependencies: [tool_dep, cc.find_library('dl', required: false)],
)

bench_program = executable('sampler-bench', 'speed/peers_none.c', dependencies: speed_dep)

# ./run bench --peers installs these.
peers = []
foreach name : ['exllamav2', 'python3-embed']
  peers += dependency(name, method: 'pkg-config', include_type: 'system', required: false, disabler: true)
endforeach
if llama.found()
  # Apart from the others, so that the linter sees it wherever llama.cpp's headers are.
  llama_peer = static_library('llama-peer', 'speed/peer_llama.c', dependencies: translate_dep, build_by_default: false)
  if add_languages('cpp', native: false, required: false)
    executable(
      'sampler-bench-peers',
      files('speed/peer_exllamav2.cpp', 'speed/peer_numpy.c', 'speed/peers_all.c'),
      link_with: llama_peer,
      dependencies: [speed_dep, llama] + peers,
      build_by_default: false,
    )
  endif
endif

scaling_program = executable(
  'sampler-scaling',
  files('scaling/chains.c', 'scaling/grammars.c', 'scaling/main.c', 'scaling/shapes.c', 'scaling/trial.c'),
  dependencies: tool_dep,
)

executable('sampler-lists', 'lists.c', '../tools/common/top_list.c', dependencies: tool_dep)
executable('sampler-replies', 'replies.c', dependencies: tool_dep)

subdir('grammar')
subdir('python')
