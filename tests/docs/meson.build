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

# A program must be built as the library was, to link with it.
flags = []
if get_option('b_sanitize') != 'none'
  flags += '-fsanitize=' + get_option('b_sanitize')
endif
if get_option('b_coverage')
  flags += '--coverage'
endif
if get_option('b_lto')
  flags += '-flto'
endif

c_command = [cc.cmd_array(), flags, get_option('c_link_args')]
snippet_runs = {
  'snippets': [libsampler, 'c', c_command],
  'snippets_llama': ['--llama', llama_include, libsampler, 'c', c_command],
}
if add_languages('cpp', native: false, required: false)
  cpp_command = [meson.get_compiler('cpp').cmd_array(), flags, get_option('cpp_link_args')]
  snippet_runs += {'snippets_cpp': [libsampler, 'cpp', cpp_command]}
endif

foreach name, arguments : snippet_runs
  test(name, find_program('python3'), args: [files('snippets.py'), arguments], suite: 'docs', timeout: 120)
endforeach

test('references', find_program('python3'), args: files('references.py'), suite: 'docs')
