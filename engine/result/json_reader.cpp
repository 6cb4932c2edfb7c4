// Reads a result file into its types, by the tables that wrote it.
#include <fmt/core.h>

#include <algorithm>
#include <exception>
#include <limits>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "engine/result/fields.hpp"
#include "engine/result/findings.hpp"
#include "engine/result/format_1.hpp"
#include "engine/result/json_tree.hpp"
#include "engine/result/packed.hpp"

namespace mcsim {
namespace {

/// Reads the keys of a file's top object, or of one point of a sweep.
class JsonReader final : public Form {
 public:
  explicit JsonReader(JsonTree& record) : Form(Purpose::Read), open_{{&record}} {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const JsonTree infinities = record.value("infinities", JsonTree::object());
    for (const auto& entry : infinities.items()) {
      JsonTree& number = record.at(JsonTree::json_pointer(entry.key()));
      if (number.is_null()) number = entry.value() == "inf" ? kInfinity : -kInfinity;
    }
  }

  bool has(std::string_view key, bool /*is_present*/) override {
    const auto& members = open_.back().group->get_ref<const JsonTree::object_t&>();
    const auto found = std::find_if(members.begin(), members.end(), [&](const auto& m) { return m.first == key; });
    if (found != members.end()) next_ = &found->second;
    return found != members.end();
  }
  bool comes(Group group, bool /*it_does*/) override {
    if (group == Group::Matrix) return next_->is_array() && !next_->empty() && next_->front().is_array();
    return group == Group::List ? next_->is_array() : next_->is_object();
  }
  void open(Group group) override {
    require_that(comes(group, true), "a list or a mapping is of the wrong kind");
    open_.push_back({next_});
  }
  bool next(bool /*there_is_one*/) override {
    auto& [group, entries_read] = open_.back();
    if (entries_read == group->size()) return false;
    ++entries_read;
    next_ = group->is_array() ? &(*group)[entries_read - 1] : &member().second;
    return true;
  }
  void name(std::string& key) override { key = member().first; }
  void close() override { open_.pop_back(); }

  using Form::value;
  void value(double& x) override { x = next_->is_null() ? kMissing : next_->get<double>(); }
  void value(std::string& x) override { x = next_->get<std::string>(); }
  void value(bool& x) override { x = next_->get<bool>(); }
  void value(std::uint64_t& x) override {
    require_that(next_->is_number_unsigned(), "a count is not a whole number");
    x = next_->get<std::uint64_t>();
  }

 private:
  struct Open {
    const JsonTree* group;
    std::size_t entries_read = 0;
  };

  const JsonTree::object_t::value_type& member() const {
    return open_.back().group->get_ref<const JsonTree::object_t&>().data()[open_.back().entries_read - 1];
  }

  std::vector<Open> open_;
  const JsonTree* next_ = nullptr;
};

void read_entry(JsonTree& entry, SweptPoint& point) {
  JsonReader reader(entry);
  fields(reader, point);
}

/// Reads one file. A fault in its content is a std::runtime_error or an exception of the JSON library.
class FileReader {
 public:
  FileReader(std::string_view text, const std::string& subject) : text_(text), subject_(subject) {}

  Findings read() {
    const std::size_t start = text_.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (start == std::string_view::npos || text_[start] != '{') refuse_other_kind();
    SweepResult sweep;
    std::exception_ptr fault;  // It waits until the format is known, since a newer format is no damage.
    JsonTree json = parse_json(text_, [&](JsonTree& entry) {
      try {
        if (fault) return;
        SweptPoint point;
        read_entry(entry, point);
        sweep.points.push_back(std::move(point));
      } catch (const std::exception&) {
        fault = std::current_exception();
      }
    });
    check_format(json);
    if (fault) std::rethrow_exception(fault);

    JsonReader reader(json);
    if (json.contains("points")) return read_sweep(reader, std::move(sweep));
    if (json.contains("factors")) {
      SobolIndices indices;
      read_top(reader, indices, indices.run);
      return indices;
    }
    Result result;
    read_top(reader, result, result);
    if (is_format_1_) add_counts_to_format_1(result);
    return result;
  }

 private:
  [[noreturn]] void refuse_other_kind() const {
    throw InputError(
        {}, subject_ + " is not a result file",
        "a result is JSON in UTF-8: 'mcsim run FILE -o result.json' writes one, and 'mcsim merge' makes one of shards");
  }

  void check_format(const JsonTree& json) {
    if (!json.contains("format") || !json.at("format").is_number_unsigned()) refuse_other_kind();
    const auto format = json.at("format").get<std::uint64_t>();
    if (format > kResultFormat) {
      throw InputError({},
                       fmt::format("{} has format {}, and mcsim {} reads up to format {}", subject_, format, version(),
                                   kResultFormat),
                       "open it with a newer mcsim");
    }
    if (format == 0 || !json.contains("stream") || json.contains("payload")) refuse_other_kind();
    is_format_1_ = format == 1;
  }

  /// Reads the top object into `x`, and checks its digest. `top` is the part of `x` that has the execution.
  template <class T>
  void read_top(JsonReader& reader, T& x, Result& top) const {
    Execution& execution = top.execution;
    execution.version.clear();
    fields(reader, x);
    reader.field("digest", execution.stored_digest);
    reader.optional("execution", execution, true);
    reader.field("stream", execution.stream);
    const std::string due =
        is_format_1_ ? digest_of_format_1(text_) : digest_of_fields([&](Form& form) { fields(form, x); });
    if (due == execution.stored_digest) return;
    top.warnings.emplace_back("the digest does not fit the content, so the file was changed after the run");
  }

  SweepResult read_sweep(JsonReader& reader, SweepResult sweep) const {
    SweepFile file{sweep};
    read_top(reader, file, file.top);
    check_swept(sweep);
    sweep.name = file.top.name;
    sweep.seed = file.top.seed;
    sweep.interrupted = file.top.status == Status::Interrupted;
    sweep.execution = file.top.execution;
    sweep.warnings = file.top.warnings;
    for (const std::string& of_a_point : warnings_of(sweep)) std::erase(sweep.warnings, of_a_point);
    if (!is_format_1_) return sweep;
    for (SweptPoint point : sweep.points.take()) {
      add_counts_to_format_1(point.result);
      sweep.points.push_back(std::move(point));
    }
    return sweep;
  }

  std::string_view text_;
  const std::string& subject_;
  bool is_format_1_ = false;
};

}  // namespace

void read_point(std::string_view entry, SweptPoint& point) {
  JsonTree json = parse_json(entry, [](JsonTree& /*point*/) {});
  read_entry(json, point);
}

Findings read_findings(std::string_view text, const std::string& path) {
  const std::string subject = path.empty() ? "the text" : "'" + path + "'";
  try {
    return FileReader(text, subject).read();
  } catch (const InputError&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    std::string_view fault = error.what();
    if (fault.starts_with("[json")) fault.remove_prefix(fault.find(' ') + 1);
    throw InputError({}, fmt::format("{} is damaged: {}", subject, excerpt(fault, 200)));
  }
}

}  // namespace mcsim
