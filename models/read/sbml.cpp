#include "models/read/sbml.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/file_bytes.hpp"
#include "base/module.hpp"
#include "base/text.hpp"
#include "models/sbml/module.hpp"
#include "models/syntax/parse.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMaxSbmlBytes = std::size_t{64} << 20U;
constexpr int kMaxXmlNesting = 500;

struct Converter {
  decltype(&mcsim_sbml_convert) convert = nullptr;
  std::string why_not = "install libSBML (libsbml5-dev on Debian and Ubuntu), and run CMake and the build again";
};

Converter load_converter() {
  const ModuleEntry module = load_module("mcsim_sbml.so", "mcsim_sbml_convert");
  Converter converter{reinterpret_cast<decltype(Converter::convert)>(module.function)};
  if (!module.load_error.empty()) {
    converter.why_not = "install libSBML (libsbml5 on Debian and Ubuntu): " + module.load_error;
  }
  return converter;
}

const Converter& the_converter() {
  static const Converter converter = load_converter();
  return converter;
}

/// libSBML recurses on the elements with no limit, and entities could make a short file endless.
void refuse_runaway_xml(const Position& at) {
  const std::string_view text = at.file->text;
  if (text.size() > kMaxSbmlBytes) throw InputError(at, "the file is too large; the limit for SBML is 64 MB");
  if (text.find('\0') != text.npos) throw InputError(at, "the file is not in UTF-8, as SBML must be");
  if (text.find("<!ENTITY") != text.npos) throw InputError(at, "the file declares an XML entity, and SBML has none");
  int depth = 0;
  for (std::size_t open = text.find('<'); open != text.npos; open = text.find('<', open + 1)) {
    const std::string_view rest = text.substr(open + 1);
    const bool comment = rest.starts_with("!--");
    const std::size_t close = text.find(comment ? "-->" : rest.starts_with("![") ? "]]>" : ">", open);
    if (close == text.npos) return;
    if (rest[0] != '!' && rest[0] != '?' && text[close - 1] != '/') depth += rest[0] == '/' ? -1 : 1;
    if (depth > kMaxXmlNesting) {
      throw InputError(at, fmt::format("the XML is nested {} deep; the limit is {}", depth, kMaxXmlNesting));
    }
    open = close;
  }
}

/// Checks the expression, and puts it on one line.
std::string scale_text(const Snippet& molecules_per_unit) {
  const Expr scale = parse_expression(molecules_per_unit);
  std::string text(trimmed(molecules_per_unit.text));
  std::ranges::replace(text, '\n', ' ');
  const bool is_bad_number = scale.kind == Expr::Kind::Number && !(scale.number > 0 && scale.number < HUGE_VAL);
  if (is_bad_number || text.starts_with('-') || text.starts_with('[') || text == "inf") {
    throw InputError(molecules_per_unit.at,
                     fmt::format("'molecules_per_unit' is a number above 0, not {}", excerpt(text)));
  }
  return text;
}

YamlRef relocated(const YamlNode& node, const std::shared_ptr<const SourceFile>& sbml, const std::vector<int>& lines) {
  const auto sbml_line = [&](int line) { return line > 0 && line <= std::ssize(lines) ? lines[line - 1] : 0; };
  auto copy = std::make_shared<YamlNode>(node);
  copy->at = {sbml, sbml_line(node.at.line), 0};
  for (Snippet::Anchor& anchor : copy->anchors) anchor = {anchor.offset, sbml_line(anchor.line), 0};
  for (YamlRef& item : copy->items) item = relocated(*item, sbml, lines);
  for (YamlEntry& entry : copy->entries)
    entry = {relocated(*entry.key, sbml, lines), relocated(*entry.value, sbml, lines)};
  return copy;
}

}  // namespace

bool is_sbml_file(const std::filesystem::path& file) {
  const std::u32string extension = folded_case(file.extension().string());
  return extension == U".xml" || extension == U".sbml";
}

SbmlFile::SbmlFile(const std::filesystem::path& file, const std::optional<Snippet>& molecules_per_unit)
    : source_(std::make_shared<const SourceFile>(SourceFile{file.string(), read_bytes(file, kMaxSbmlBytes)})) {
  const Converter& converter = the_converter();
  if (!converter.convert) throw InputError({source_}, "this mcsim cannot read SBML without libSBML", converter.why_not);
  refuse_runaway_xml({source_});
  using Pieces = std::vector<std::pair<McsimSbmlPiece, Remark>>;
  Pieces pieces;
  const auto sink = [](void* to, McsimSbmlPiece kind, const char* text, int line) {
    static_cast<Pieces*>(to)->emplace_back(kind, Remark{line, text});
  };
  const std::string scale = molecules_per_unit ? scale_text(*molecules_per_unit) : "";
  converter.convert(source_->text.c_str(), scale.c_str(), sink, &pieces);
  std::vector<Remark> faults;
  for (const auto& [kind, piece] : pieces) {
    using enum McsimSbmlPiece;
    if (kind == Yaml) {
      yaml_ += piece.text + "\n";
      sbml_lines_.push_back(piece.line);
    } else {
      (kind == Fault ? faults : kind == Notice ? notices_ : obstacles_).push_back(piece);
    }
    if (kind == NotInFirings) can_be_scaled_ = false;
  }
  if (!faults.empty()) refuse(faults);
}

/// Past the first few, a fault takes one line of the message, since showing its source means searching the file.
void SbmlFile::refuse(std::vector<Remark> faults) const {
  constexpr std::size_t kShownInFull = 20;
  const auto message_of = [](const Remark& fault) { return excerpt(fault.text.substr(0, fault.text.find('\n')), 300); };
  const auto hint_of = [](const Remark& fault) {
    return excerpt(trimmed(fault.text.substr(std::min(fault.text.find('\n'), fault.text.size()))), 300);
  };
  std::ranges::stable_sort(faults, {}, &Remark::line);
  std::set<std::pair<int, std::string>> seen;
  std::set<std::string> hints;
  std::string all;
  for (const Remark& fault : faults) {
    if (!seen.emplace(fault.line, fault.text).second) continue;
    const Position at{source_, fault.line};
    const std::string hint = hints.insert(hint_of(fault)).second ? hint_of(fault) : "";
    all += "\n" + (seen.size() <= kShownInFull ? describe(at, message_of(fault), hint)
                                               : to_string(at) + ": " + message_of(fault));
  }
  if (seen.size() == 1) throw InputError({source_, faults[0].line}, message_of(faults[0]), hint_of(faults[0]));
  throw InputError({source_}, fmt::format("the file is refused for {} reasons{}", seen.size(), all));
}

void SbmlFile::refuse_counting(const RunSection& run) const {
  const std::string name = std::filesystem::path(source_->path).filename().string();
  std::string message = fmt::format("method '{}' counts molecules, and {} cannot be counted",
                                    enum_names(run.method).at(static_cast<std::size_t>(run.method)), name);
  for (const Remark& one : obstacles_) {
    message += fmt::format("{} {} (line {})", &one == obstacles_.data() ? ":" : ";", one.text, one.line);
  }
  const std::string scaling = fmt::format(
      "write 'use: {{file: {}, molecules_per_unit: N}}', where N molecules make one unit of its amounts; or ", name);
  throw InputError(run.method_at, message,
                   (can_be_scaled_ ? scaling : "") + "write 'method: ode' for its rate equations");
}

YamlRef SbmlFile::tree() const {
  return relocated(*parse_yaml(yaml_, source_->path + " (as YAML)"), source_, sbml_lines_);
}

void SbmlFile::settle(Model& model) const {
  constexpr std::size_t kMostNotices = 5;
  const std::string name = valid_utf8(std::filesystem::path(source_->path).filename().string());
  Method& method = model.run.method;
  const bool counts = method >= Method::Ssa;
  if (model.reactions.empty()) {
    // With nothing to fire, every method for reactions is the same. The scenario may have added noise of its own.
    const bool has_own_equations =
        std::ranges::any_of(model.sde, [&](const Named& one) { return one.at.file != source_; });
    if (!model.sde.empty() && (counts || (method == Method::Default && !has_own_equations))) method = Method::Ode;
  } else if (!obstacles_.empty() && counts) {
    refuse_counting(model.run);
  } else if (!obstacles_.empty() && method == Method::Default) {
    method = Method::Ode;
    model.notices.push_back(fmt::format(
        "{} runs by 'method: ode', since it cannot be counted in molecules: {} (line {}){}", name, obstacles_[0].text,
        obstacles_[0].line, can_be_scaled_ ? "; 'molecules_per_unit' under 'use' scales it to counts" : ""));
  }
  for (std::size_t i = 0; i < std::min(notices_.size(), kMostNotices); ++i) {
    model.notices.push_back(fmt::format("{}:{}: {}", name, notices_[i].line, notices_[i].text));
  }
  if (notices_.size() > kMostNotices) {
    model.notices.push_back(
        fmt::format("'mcsim import' lists {} more notices on {}", notices_.size() - kMostNotices, name));
  }
}

}  // namespace mcsim
