# For add_subdirectory and FetchContent. The project's own build is meson.
cmake_minimum_required(VERSION 3.15)
project(sampler LANGUAGES C)

option(SAMPLER_INSTALL "Install libsampler, its headers and its CMake package" ON)
include(GNUInstallDirs)

file(STRINGS include/sampler/basics.h version REGEX "^#define SAMPLER_VERSION ")
string(REGEX MATCH "([0-9]+)[0-9.]+" version "${version}")
set(major_version ${CMAKE_MATCH_1})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(sampler ${sources})
add_library(sampler::sampler ALIAS sampler)

target_include_directories(sampler PRIVATE src PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

# A unity build is off because the sources reuse the names of their static functions.
set_target_properties(sampler PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL SAMPLER_BUILD_DLL UNITY_BUILD OFF
  VERSION ${version} SOVERSION ${major_version})

# These come after the engine's own flags, and so undo its -Ofast for this library alone.
if(MSVC)
  target_compile_options(sampler PRIVATE /fp:precise)
else()
  target_compile_options(sampler PRIVATE -ffp-contract=off -fno-fast-math)
  target_compile_options(sampler PRIVATE $<$<CONFIG:Release>:-O2>) # src/meson.build says why
  target_link_libraries(sampler PRIVATE m)
endif()

# CMake exports an engine's static library only if all that it links is exported too.
if(SAMPLER_INSTALL)
  set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/sampler)
  configure_file(packaging/sampler-config-version.cmake.in samplerConfigVersion.cmake @ONLY)

  install(TARGETS sampler EXPORT sampler)
  install(DIRECTORY include/ TYPE INCLUDE)
  install(EXPORT sampler NAMESPACE sampler:: FILE samplerConfig.cmake
    DESTINATION ${package_directory})
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/samplerConfigVersion.cmake"
    DESTINATION ${package_directory})
endif()
