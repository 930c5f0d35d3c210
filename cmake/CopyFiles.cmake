# Copies into `folder` what matches the patterns under `root`, and adds the copies to the list `list`.
function(refocal_copy_files list folder root)
  list(TRANSFORM ARGN PREPEND ${root}/)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${root} ${ARGN})
  foreach(name IN LISTS names)
    add_custom_command(OUTPUT ${folder}/${name} DEPENDS ${root}/${name} COMMENT "Copying ${name}"
                       COMMAND ${CMAKE_COMMAND} -E copy ${root}/${name} ${folder}/${name} VERBATIM)
    list(APPEND ${list} ${folder}/${name})
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
