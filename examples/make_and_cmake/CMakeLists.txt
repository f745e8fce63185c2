# cmake -B build -D CMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.20)
project(smooth LANGUAGES C)

find_package(nncc 0.1 REQUIRED)
nncc_add_library(smooth SPECS smooth.lua OPTIONS -D length=8)

add_executable(impulse main.c)
target_link_libraries(impulse PRIVATE smooth)
