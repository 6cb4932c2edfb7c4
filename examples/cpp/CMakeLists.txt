# A project of its own, built against an installed mcsim:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/smile
cmake_minimum_required(VERSION 3.16)
project(smile LANGUAGES CXX)

find_package(mcsim 0.1 REQUIRED)

add_executable(smile smile.cpp)
target_link_libraries(smile PRIVATE mcsim::mcsim)
