project(
  'sampler',
  'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'cpp_std=c++17', 'buildtype=release', 'default_library=static', 'warning_level=3'],
)

cc = meson.get_compiler('c')
libm = cc.find_library('m', required: false)
public_include = include_directories('include')

add_project_arguments(
  cc.get_supported_arguments(
    # A fused multiply-add rounds differently, and one seed must give one text everywhere.
    '-ffp-contract=off',
    '-Wconversion',
    '-Wmissing-prototypes',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wvla',
  ),
  language: 'c',
)

subdir('src')

if get_option('tools').disable_auto_if(meson.is_subproject()).allowed()
  subdir('bench')
  subdir('examples')
endif

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka.found()
  subdir('tests')
endif
