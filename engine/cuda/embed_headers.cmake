# Writes OUTPUT, which defines embedded_headers() with the text of each of HEADERS, named from ROOT.
set(entries "")
foreach(header IN LISTS HEADERS)
  file(READ ${header} text)
  file(RELATIVE_PATH name ${ROOT} ${header})
  string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"engine/cuda/toolkit/compiler.hpp\"

std::span<const mcsim::cuda::Header> mcsim::cuda::embedded_headers() {
  static constexpr Header kHeaders[] = {
${entries}  };
  return kHeaders;
}
")
