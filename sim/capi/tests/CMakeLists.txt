# A project that has the library as a subdirectory.
cmake_minimum_required(VERSION 3.18)
project(nextthink_tests LANGUAGES C)
set(CMAKE_C_STANDARD 11)

add_subdirectory(.. nextthink)

add_executable(tests main.c colony.c definitions.c edits.c inspect.c mail.c space.c thinks.c threads.c time.c)
# It finds leaks, and copies past the end of a buffer.
target_compile_options(tests PRIVATE -g -fsanitize=address)
target_link_options(tests PRIVATE -fsanitize=address)
target_link_libraries(tests nextthink::static)

foreach(bench IN ITEMS swarm operations)
    add_executable(${bench} ../bench/${bench}.c)
    target_compile_options(${bench} PRIVATE -ffp-contract=off)
    target_link_libraries(${bench} nextthink::shared m)
endforeach()
