# For add_subdirectory and FetchContent. The project's own build is meson.
cmake_minimum_required(VERSION 3.15)
project(sampler LANGUAGES C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(sampler ${sources})
add_library(sampler::sampler ALIAS sampler)

target_include_directories(sampler PUBLIC include PRIVATE src)
set_target_properties(sampler PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden
  POSITION_INDEPENDENT_CODE ON DEFINE_SYMBOL SAMPLER_BUILD_DLL UNITY_BUILD OFF)

# These come after the engine's own flags, and so undo its -Ofast for this library alone.
if(MSVC)
  target_compile_options(sampler PRIVATE /fp:precise)
else()
  target_compile_options(sampler PRIVATE -ffp-contract=off -fno-fast-math)
  target_link_libraries(sampler PRIVATE m)
endif()
