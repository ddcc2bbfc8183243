# Checks of the sources and not of what they do. Each first shows that it catches planted faults.
# names.py needs ctags, so ./run lint runs that one.

python3 = find_program('python3')

test('layers', python3, args: ['-B', files('layers.py'), folders], suite: 'structure')

# The others speak the options of gcc and clang.
if cc.get_argument_syntax() != 'gcc'
  subdir_done()
endif

compiler_checks = {
  'released_layout': [files('released_layout.py'), cc.cmd_array()],
  'headers': [files('headers.py'), 'c', cc.cmd_array()],
}
if add_languages('cpp', native: false, required: false)
  compiler_checks += {'headers_cpp': [files('headers.py'), 'c++', meson.get_compiler('cpp').cmd_array()]}
endif

foreach name, arguments : compiler_checks
  test(name, python3, args: ['-B', arguments], suite: 'structure', timeout: 300)
endforeach
