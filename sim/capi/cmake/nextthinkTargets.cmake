# Imports the libraries in `library_dir`. Further arguments go to add_library.
function(nextthink_add_targets library_dir include_dir)
    foreach(kind IN ITEMS STATIC SHARED)
        string(TOLOWER nextthink::${kind} target)
        set(file ${CMAKE_${kind}_LIBRARY_PREFIX}nextthink_capi${CMAKE_${kind}_LIBRARY_SUFFIX})
        add_library(${target} ${kind} IMPORTED ${ARGN})
        set_target_properties(${target} PROPERTIES
            IMPORTED_LOCATION "${library_dir}/${file}"
            IMPORTED_NO_SONAME TRUE
            INTERFACE_INCLUDE_DIRECTORIES "${include_dir}")
    endforeach()
    # What Rust's standard library needs.
    target_link_libraries(nextthink::static INTERFACE pthread m ${CMAKE_DL_LIBS})
endfunction()
