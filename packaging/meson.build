# What `meson install` puts beside the library.

install_headers(files('../include/sampler.h', '../include/sampler.hpp', '../include/sampler_llama.h'))
install_subdir('../include/sampler', install_dir: get_option('includedir'))

import('pkgconfig').generate(libsampler, description: 'Logit samplers and grammar masks for inference engines')

# Meson's own module for these would make everyone install CMake.
foreach name : ['sampler-config.cmake', 'sampler-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
      'libm': libm.found() ? 'm' : '',
    },
    install_dir: get_option('libdir') / 'cmake' / 'sampler',
  )
endforeach
