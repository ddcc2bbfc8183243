project('engine', 'c')

executable('engine', '../main.c', dependencies: dependency('sampler', fallback: 'sampler'))
