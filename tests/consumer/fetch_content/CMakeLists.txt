cmake_minimum_required(VERSION 3.15)
project(engine LANGUAGES C)

include(FetchContent)
FetchContent_Declare(sampler GIT_REPOSITORY ${SAMPLER_URL} GIT_TAG main)
FetchContent_MakeAvailable(sampler)

add_executable(engine ../main.c)
target_link_libraries(engine PRIVATE sampler::sampler)
