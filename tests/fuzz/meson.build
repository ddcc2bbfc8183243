# Only tests/fuzz/run builds these. Other builds list them, so that clang-tidy knows their flags.

fuzz_support = static_library(
  'fuzz_support',
  'chain_steps.c',
  'faulty_heap.c',
  'grammar_options.c',
  'grammar_walk.c',
  'input.c',
  'vocabulary.c',
  include_directories: public_include,
  build_by_default: false,
)

fuzz_calls = files(
  'calls/forced.c',
  'calls/grammars.c',
  'calls/own_sampler.c',
  'calls/rows.c',
  'calls/samplers.c',
  'calls/sequences.c',
  'calls/stages.c',
)

fuzz_targets = [
  'calls',
  'chain_text',
  'ebnf',
  'gbnf',
  'json',
  'lark',
  'regex',
  'reply',
  'request',
  'saved',
  'schema',
  'tags',
  'tokenizer',
  'tools',
  'turn',
]

foreach name : fuzz_targets
  executable(
    'fuzz_' + name,
    'fuzz_' + name + '.c',
    name == 'calls' ? fuzz_calls : [],
    link_args: '-fsanitize=fuzzer',
    link_with: fuzz_support,
    dependencies: name == 'json' ? sampler_internal_dep : sampler_dep,
    build_by_default: false,
  )
endforeach
