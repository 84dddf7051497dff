# Declares each ufunc of ${op_table} in ${ufuncs_header}. It also runs as a script, with -P.
set(row_pattern "^NUMFUSE_OP\\(([a-z0-9_]+), +([12]), +[A-Za-z]+, +Ufunc,")
set(parameters_1 "const Operand& x")
set(parameters_2 "const Operand& a, const Operand& b")

set(declarations "")
file(STRINGS ${op_table} rows REGEX "${row_pattern}")
foreach(row IN LISTS rows)
    string(REGEX MATCH "${row_pattern}" row "${row}")
    string(APPEND declarations "Array ${CMAKE_MATCH_1}(${parameters_${CMAKE_MATCH_2}});\n")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/ufuncs.h.in ${ufuncs_header} @ONLY)
