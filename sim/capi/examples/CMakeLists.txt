# A project that uses the installed library.
cmake_minimum_required(VERSION 3.18)
project(nextthink_examples LANGUAGES C CXX)

find_package(nextthink 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(rockets rockets.c)
target_link_libraries(rockets nextthink::shared m)

add_executable(pool pool.cpp)
target_compile_features(pool PRIVATE cxx_std_17)
target_link_libraries(pool nextthink::static Threads::Threads)
