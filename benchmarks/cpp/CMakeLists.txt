# The race's workloads on Eigen, xtensor and an installed numfuse. docs/cpp.md says how to run it.
cmake_minimum_required(VERSION 3.25)
project(numfuse_race LANGUAGES CXX)

find_package(numfuse REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(xsimd REQUIRED)
find_package(xtensor 0.24 REQUIRED)

add_executable(race main.cpp eigen.cpp numfuse.cpp xtensor.cpp)
target_compile_options(race PRIVATE -O3 -march=native -fno-math-errno)
target_compile_definitions(race PRIVATE NDEBUG XTENSOR_USE_XSIMD)
target_link_libraries(race PRIVATE numfuse::numfuse Eigen3::Eigen xtensor xsimd)
