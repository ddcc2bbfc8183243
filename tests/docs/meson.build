# The script speaks the options of gcc and clang, and one platform is enough for it.
if meson.is_cross_build() or cc.get_argument_syntax() != 'gcc'
  subdir_done()
endif

# Without a llama.cpp of the build's own, the one that ./run installs will do, if it is there.
llama = dependency('llama', method: 'pkg-config', required: false)
llama_include = meson.project_source_root() / '.cache/llama.cpp/include'
if llama.found()
  llama_include = llama.get_variable(pkgconfig: 'includedir')
endif

snippet_runs = {
  'snippets': ['c', cc.cmd_array()],
  'snippets_llama': ['--llama', llama_include, 'c', cc.cmd_array()],
}
if add_languages('cpp', native: false, required: false)
  snippet_runs += {'snippets_cpp': ['cpp', meson.get_compiler('cpp').cmd_array()]}
endif

foreach name, arguments : snippet_runs
  test(name, find_program('python3'), args: [files('snippets.py'), arguments], suite: 'docs', timeout: 120)
endforeach

test('references', find_program('python3'), args: files('references.py'), suite: 'docs')
