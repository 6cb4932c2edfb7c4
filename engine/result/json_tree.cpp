#include "engine/result/json_tree.hpp"

#include <stdexcept>
#include <vector>

namespace mcsim {
namespace {

/// Builds the tree from the events of the parser.
class TreeBuilder {
 public:
  explicit TreeBuilder(const std::function<void(JsonTree&)>& on_point) : on_point_(on_point) {}

  JsonTree take() { return std::move(root_); }

  bool null() { return add(nullptr); }
  bool boolean(bool x) { return add(x); }
  bool number_integer(std::int64_t x) { return add(x); }
  bool number_unsigned(std::uint64_t x) { return add(x); }
  bool number_float(double x, const std::string& /*text*/) { return add(x); }
  bool string(std::string& x) { return add(std::move(x)); }
  static bool binary(JsonTree::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }

  bool key(std::string& name) {
    open_.back().keys.push_back(std::move(name));
    return true;
  }

  bool end_object() {
    Open closed = close();
    JsonTree object = JsonTree::object();
    auto& members = object.get_ref<JsonTree::object_t&>();
    members.reserve(closed.keys.size());
    for (std::size_t i = 0; i < closed.keys.size(); ++i)
      members.emplace_back(std::move(closed.keys[i]), std::move(closed.values[i]));
    if (open_.size() != 2 || open_[0].keys.empty() || open_[0].keys.back() != "points" || !open_[1].keys.empty())
      return add(std::move(object));
    on_point_(object);
    return true;
  }

  bool end_array() { return add(close().values); }

  static bool parse_error(std::size_t /*offset*/, const std::string& /*token*/, const std::exception& error) {
    throw std::runtime_error(error.what());
  }

 private:
  struct Open {
    std::vector<std::string> keys;
    JsonTree::array_t values;
  };

  bool open() {
    constexpr std::size_t kMostDepth = 64;
    if (open_.size() == kMostDepth) throw std::runtime_error("its lists are nested too deeply");
    open_.emplace_back();
    return true;
  }

  Open close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    return closed;
  }

  bool add(JsonTree value) {
    (open_.empty() ? root_ : open_.back().values.emplace_back()) = std::move(value);
    return true;
  }

  const std::function<void(JsonTree&)>& on_point_;
  std::vector<Open> open_;
  JsonTree root_;
};

}  // namespace

JsonTree parse_json(std::string_view text, const std::function<void(JsonTree&)>& on_point) {
  TreeBuilder builder(on_point);
  JsonTree::sax_parse(text, &builder);
  return builder.take();
}

}  // namespace mcsim
