# Each example is one file that uses only the library.
example_sources = ['smallest.c', 'constrained.c', 'p_less.c', 'own_sampler.c', 'beam_search.c']
if add_languages('cpp', native: false, required: false)
  example_sources += 'from_cpp.cpp'
endif

example_programs = {}
foreach source : example_sources
  name = source.split('.')[0]
  example_programs += {name: executable(name, source, dependencies: sampler_dep)}
endforeach
