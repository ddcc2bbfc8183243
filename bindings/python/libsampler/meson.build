# The package is also put together in the build folder, where the project's scripts import it.
package_files = [
  '__init__.py',
  '_arguments.py',
  '_native.pyi',
  '_resource.py',
  'chain.py',
  'errors.py',
  'grammar.py',
  'matcher.py',
  'processor.py',
  'py.typed',
  'reply.py',
  'request.py',
  'rows.py',
  'vocab.py',
  'watermark.py',
]
package_python.install_sources(package_files, subdir: 'libsampler', pure: false)
foreach name : package_files
  configure_file(input: name, output: name, copy: true)
endforeach

# The library inside stays hidden, so that it never meets another copy in the process.
extension_settings = {
  'link_with': sampler_internal,
  'link_args': cc.get_supported_link_arguments('-Wl,--exclude-libs,ALL'),
  'include_directories': public_include,
  'dependencies': [python_headers, libm],
  'gnu_symbol_visibility': 'hidden',
}
if meson.version().version_compare('>=1.3')
  python_extension = package_python.extension_module(
    '_native',
    extension_sources,
    kwargs: extension_settings,
    limited_api: '3.11',
    subdir: 'libsampler',
    install: true,
    install_tag: 'python-runtime',
  )
else
  # An older meson does not know the stable ABI. pip never uses one, so this is for a checkout.
  python_extension = shared_module(
    '_native',
    extension_sources,
    kwargs: extension_settings,
    c_args: '-DPy_LIMITED_API=0x030B0000',
    name_prefix: '',
    name_suffix: 'abi3.so',
  )
endif
