# The Python package, which pyproject.toml builds. It has the whole library inside.
python_option = get_option('python')
package_python = import('python').find_installation(required: python_option)
if not package_python.found()
  subdir_done()
endif
python_option = python_option.require(
  package_python.language_version().version_compare('>=3.11'),
  error_message: 'the package needs Python 3.11 or later',
)
python_headers = package_python.dependency(required: python_option, include_type: 'system')
if not python_headers.found()
  subdir_done()
endif

extension_sources = files(
  'native/arrays.c',
  'native/call.c',
  'native/callbacks.c',
  'native/chain.c',
  'native/errors.c',
  'native/export.c',
  'native/grammar.c',
  'native/handle.c',
  'native/masks.c',
  'native/matcher.c',
  'native/module.c',
  'native/reply.c',
  'native/request.c',
  'native/sampling.c',
  'native/values.c',
  'native/vocab.c',
  'native/watermark.c',
)
subdir('libsampler')

alias_target('python_package', python_extension)

# For PYTHONPATH.
python_package_path = meson.current_build_dir()
