project(
  'sampler',
  'c',
  version: '0.2.0',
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

# Otherwise a DLL from MinGW would need libgcc's DLL beside it.
link_arguments = host_machine.system() == 'windows' and cc.get_id() == 'gcc' ? ['-static-libgcc'] : []

libsampler = library(
  'sampler',
  objects: sampler_internal.extract_all_objects(recursive: false),
  link_args: link_arguments,
  dependencies: libm,
  version: meson.project_version(),
  install: true,
)

sampler_dep = declare_dependency(link_with: libsampler, include_directories: public_include, dependencies: libm)
meson.override_dependency('sampler', sampler_dep)

subdir('packaging')

if get_option('python').allowed()
  subdir('bindings/python')
endif

has_tools = get_option('tools').disable_auto_if(meson.is_subproject()).allowed()
if has_tools
  subdir('tools')
  subdir('bench')
  subdir('examples')
endif

cmocka = dependency('cmocka', required: get_option('tests').disable_auto_if(meson.is_subproject()))
if cmocka.found()
  subdir('tests')
endif
