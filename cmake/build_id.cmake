# Writes OUTPUT, a C file that defines hd_build_id as a hash of the files in INPUTS.
set(hashes "")
foreach(input IN LISTS INPUTS)
  file(SHA256 "${input}" hash)
  string(APPEND hashes "${hash}")
endforeach()
string(SHA256 id "${hashes}")
string(SUBSTRING "${id}" 0 16 id)
file(WRITE "${OUTPUT}" "#include \"format/request.h\"\n\nconst uint64_t hd_build_id = 0x${id}U;\n")
