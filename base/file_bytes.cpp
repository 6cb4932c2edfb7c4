#include "base/file_bytes.hpp"

#include <array>
#include <cerrno>
#include <fstream>

#include "base/diagnostic.hpp"

namespace mcsim {

std::string read_bytes(const std::filesystem::path& file, std::size_t limit) {
  const Position at{std::make_shared<const SourceFile>(SourceFile{file.string(), ""})};
  std::ifstream in(file, std::ios::binary);
  std::string bytes;
  std::array<char, 1U << 14U> chunk{};
  while (in && bytes.size() <= limit) {
    in.read(chunk.data(), chunk.size());
    bytes.append(chunk.data(), in.gcount());
  }
  if (!in && !in.eof()) throw InputError(at, "cannot read the file: " + std::generic_category().message(errno));
  return bytes;
}

}  // namespace mcsim
