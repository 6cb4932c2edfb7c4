#include "base/spool.hpp"

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "base/spooled_list.hpp"
#include "tests/support/catch.hpp"

namespace mcsim {

TEST_CASE("a spool gives back its bytes, with or without room for its file") {
  const std::string folder = std::filesystem::temp_directory_path();
  ::setenv("TMPDIR", (folder + GENERATE("", "/mcsim-no-such-folder")).c_str(), 1);
  const auto text = [](std::size_t i) { return std::string(i * i, static_cast<char>('a' + i % 26)); };
  Spool spool;
  std::vector<std::uint64_t> places(300);
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = spool.put("head" + text(i));
  ::setenv("TMPDIR", folder.c_str(), 1);
  std::size_t sound = 0;
  for (std::size_t i = 0; i < places.size(); ++i) sound += spool.get(places[i] + 4, i * i) == text(i) ? 1 : 0;
  CHECK(sound == places.size());
}

TEST_CASE("a spooled list and its copy grow apart") {
  SpooledList<std::uint64_t> list;
  for (std::uint64_t i = 0; i < 20'000; ++i) list.push_back(i);
  SpooledList<std::uint64_t> copy = list;
  for (std::uint64_t i = 20'000; i < 30'000; ++i) {
    list.push_back(i);
    copy.push_back(0);
  }
  std::uint64_t in_order = 0;
  list.for_each([&](std::uint64_t item) { in_order += item == in_order ? 1 : 0; });
  CHECK(in_order == list.size());
  CHECK(copy.at(12'345) == 12'345);
  CHECK(copy.at(25'000) == 0);
  CHECK_THROWS(list.at(30'000));
}

}  // namespace mcsim
