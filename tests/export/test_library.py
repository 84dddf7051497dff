"""Exported libraries, linked into a user's own program."""

import numpy as np

import numfuse as nf
from support.commands import output
from support.exporting import build, call

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(user LANGUAGES CXX)
add_subdirectory(exp)
add_subdirectory(math)
add_executable(user main.cpp)
target_link_libraries(user PRIVATE models::exp models::math)
"""

MAIN = """
#include <math.h>

#include <cstdio>
#include <cstdlib>

#include "models/exp.h"
#include "models/math.h"

static int allocations = 0;
void* operator new(std::size_t bytes) { return ++allocations, std::malloc(bytes); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

int main() {
    models::exp::Model first("exp/exp.weights");
    models::math::Model second("math/math.weights");
    const float x[2][5] = {{0, 0, 0, 0, 0}, {3, 1, 2, 5, 4}};
    float y[2][5];
    std::int64_t order[2][5];
    const int before = allocations;
    first.run({x[0]}, {y[0]});
    second.run({y[0]}, {order[0]});
    std::printf("%d allocations, %g, %d\\n", allocations - before, y[0][0], static_cast<int>(order[1][0]));
}
"""


def test_two_models_link_into_one_program_and_run_without_allocating(tmp_path):
    x = np.zeros((2, 5), "float32")
    nf.export(nf.exp, (x,), tmp_path / "exp")
    nf.export(lambda y: nf.argsort(y @ np.eye(5, dtype="float32")), (x,), tmp_path / "math", name="math")
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "main.cpp").write_text(MAIN)
    assert output(call(build(tmp_path) / "user", cwd=tmp_path)) == "0 allocations, 1, 1\n"
