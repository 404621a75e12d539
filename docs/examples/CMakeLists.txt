# Builds the C example against an installed odx:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.22)
project(outliers LANGUAGES C)

find_package(odx 0.1 REQUIRED)
add_executable(outliers outliers.c)
target_link_libraries(outliers PRIVATE odx::odx)
