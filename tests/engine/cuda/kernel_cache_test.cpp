#include "engine/cuda/kernel_cache.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "tests/support/catch.hpp"

namespace mcsim::test {
namespace {

struct CacheFolder {
  std::string path = (std::filesystem::temp_directory_path() / "mcsim-cache-XXXXXX").string();
  CacheFolder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  ~CacheFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::filesystem::path first_file() const { return *std::filesystem::directory_iterator(path); }
};

/// Puts the variables back when it ends.
class Environment {
 public:
  ~Environment() {
    for (const auto& [name, value] : saved_) value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  void set(const char* name, const char* value) {
    const char* old = std::getenv(name);
    saved_.emplace(name, old == nullptr ? std::nullopt : std::optional<std::string>(old));
    setenv(name, value, 1);
  }

 private:
  std::map<std::string, std::optional<std::string>> saved_;
};

TEST_CASE("the cache gives back what was stored under the same key") {
  const CacheFolder folder;
  const std::string code("\x7f\0\r\n code", 9);
  const cuda::KernelCache cache(folder.path + "/made/on/demand");
  CHECK_FALSE(cache.find("key").has_value());
  cache.store("key", code);
  CHECK((cache.find("key") == code));
  CHECK_FALSE(cache.find("other key").has_value());
}

TEST_CASE("a damaged entry is not found, and is replaced") {
  const CacheFolder folder;
  const cuda::KernelCache cache(folder.path);
  cache.store("key", "some code");
  SECTION("cut short") { std::filesystem::resize_file(folder.first_file(), GENERATE(0, 5, 32, 36)); }
  SECTION("one byte changed") { std::fstream(folder.first_file()).seekp(GENERATE(0, 36)).put('#'); }
  CHECK_FALSE(cache.find("key").has_value());
  cache.store("key", "some code");
  CHECK((cache.find("key") == "some code"));
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE("an entry under another key's name is not found") {
  const CacheFolder folder;
  const CacheFolder other;
  cuda::KernelCache(folder.path).store("key", "some code");
  cuda::KernelCache(other.path).store("other key", "other code");
  std::filesystem::rename(other.first_file(), folder.first_file());
  CHECK_FALSE(cuda::KernelCache(folder.path).find("key").has_value());
}

TEST_CASE("a cache that cannot be written keeps nothing") {
  const CacheFolder folder;
  std::ofstream(folder.path + "/file") << "not a folder";
  for (const std::string& name : {folder.path + "/file/below", std::string()}) {
    const cuda::KernelCache cache(name);
    cache.store("key", "code");
    CHECK_FALSE(cache.find("key").has_value());
  }
}

TEST_CASE("the environment names the cache's folder") {
  Environment environment;
  for (const char* name : {"MCSIM_CACHE_DIR", "XDG_CACHE_HOME", "HOME"}) environment.set(name, "");
  CHECK(cuda::KernelCache::default_folder().empty());
  environment.set("HOME", "/home");
  CHECK(cuda::KernelCache::default_folder() == "/home/.cache/mcsim");
  environment.set("XDG_CACHE_HOME", "/xdg");
  CHECK(cuda::KernelCache::default_folder() == "/xdg/mcsim");
  environment.set("MCSIM_CACHE_DIR", "/own");
  CHECK(cuda::KernelCache::default_folder() == "/own");
}

}  // namespace
}  // namespace mcsim::test
