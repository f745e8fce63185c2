#!/bin/sh
# The CMake package, under both generators.
. tests/install/common.sh
. "$project/tests/install/rebuilds.sh"
needs cmake ninja

build() {
    [ "$1" = "${configured:-}" ] ||
        cmake -G "$generator" -S . -B "$products" -D CMAKE_PREFIX_PATH="$prefix" \
            -D GAIN="$1" || return
    configured=$1
    cmake --build "$products" --parallel 8
}

# CMake cannot build under a double quote, and Ninja's depfiles cannot hold a quote or a dollar.
for case in "Unix Makefiles/it's é \$x" "Ninja/é x"; do
    generator=${case%/*} folder=$scratch/$case
    prefix=$folder/prefix products=$folder/build configured=
    install_to "$prefix"
    mkdir -p "$folder/project/program"
    cd "$folder/project" || exit 1
    write_project
    cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.10)
project(rebuilds C)
find_package(nncc REQUIRED)
nncc_add_library(net SPECS "my net.lua" INCLUDE_DIRECTORIES "my modules" TUNING net.tuning
                 OPTIONS -D gain=${GAIN} --no-validate)
nncc_add_library(model SPECS model.onnx OPTIONS --no-validate)
add_subdirectory(program folder)
END
    cat >program/CMakeLists.txt <<'END'
add_executable(program ../main.c)
set_target_properties(program PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
target_link_libraries(program net model)
END
    echo "# $generator"
    check_rebuilds "$prefix"
done

# configures DESCRIPTION STATUS LINE...: a project of those lines.
configures() {
    description=$1 expected=$2
    shift 2
    printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(p C)' "$@" >CMakeLists.txt
    exits "$description" "$expected" cmake -S . -B "$products" -U nncc_DIR
}
configures "this version is found" 0 "find_package(nncc $version EXACT REQUIRED)"
configures "and serves for an earlier one, twice" 0 'find_package(nncc 0.0.1 REQUIRED)' \
    'find_package(nncc 0.0.1...99 REQUIRED)'
configures "but not a later" 1 'find_package(nncc 99 REQUIRED)'
configures "nor a range that ends before it" 1 "find_package(nncc 0.0.1...<$version REQUIRED)"
configures "a library needs specs" 1 'find_package(nncc REQUIRED)' 'nncc_add_library(net)'
contains "and says so" "$stderr" "nncc_add_library(net) needs SPECS"

cp "$project/tests/fixtures/jit_host.c" .
configures "a program can use the runtime" 0 'find_package(nncc REQUIRED)' \
    'add_executable(host jit_host.c)' 'target_link_libraries(host nncc::runtime)'
ok "  which builds" cmake --build "$products"
run env PATH="$prefix/bin:$PATH" "$products/host" compile "$project/tests/install/doubled.lua" \
    doubled 5 --target generic
is "and its JIT" "$stdout" "generic 5"

done_testing
