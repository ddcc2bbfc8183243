cmake_minimum_required(VERSION 3.15)
project(engine LANGUAGES C)

find_package(sampler ${WANTED_VERSION} CONFIG REQUIRED)

add_executable(engine ../main.c)
target_link_libraries(engine PRIVATE sampler::sampler)
