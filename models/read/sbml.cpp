#include "models/read/sbml.hpp"

#include <fmt/core.h>

#include "base/file_bytes.hpp"
#include "base/module.hpp"
#include "base/text.hpp"
#include "models/sbml/module.hpp"

namespace mcsim {
namespace {

constexpr std::size_t kMaxSbmlBytes = std::size_t{64} << 20U;
constexpr int kMaxXmlNesting = 500;

struct Converter {
  decltype(&mcsim_sbml_to_yaml) convert = nullptr;
  std::string why_not = "install libSBML (libsbml5-dev on Debian and Ubuntu), and run CMake and the build again";
};

Converter load_converter() {
  const ModuleEntry module = load_module("mcsim_sbml.so", "mcsim_sbml_to_yaml");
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

struct Conversion {
  std::shared_ptr<const SourceFile> sbml;
  std::string yaml;
  std::vector<int> sbml_lines;  ///< Each line of the YAML came from this line of the SBML.

  int sbml_line(int line) const { return line > 0 && line <= std::ssize(sbml_lines) ? sbml_lines[line - 1] : 0; }
};

Conversion convert_sbml(const std::filesystem::path& file) {
  Conversion result{std::make_shared<const SourceFile>(SourceFile{file.string(), read_bytes(file, kMaxSbmlBytes)})};
  const Converter& converter = the_converter();
  if (!converter.convert)
    throw InputError({result.sbml}, "this mcsim cannot read SBML without libSBML", converter.why_not);
  refuse_runaway_xml({result.sbml});
  using Pieces = std::vector<std::pair<std::string, int>>;
  Pieces pieces;
  const auto sink = [](void* to, const char* text, int line) { static_cast<Pieces*>(to)->emplace_back(text, line); };
  if (!converter.convert(file.c_str(), sink, &pieces)) {
    const std::string_view text = pieces.back().first;
    const std::size_t end = std::min(text.find('\n'), text.size());
    throw InputError({result.sbml, pieces.back().second}, excerpt(text.substr(0, end), 300),
                     excerpt(trimmed(text.substr(end)), 300));
  }
  for (const auto& [text, line] : pieces) {
    result.yaml += text + "\n";
    result.sbml_lines.push_back(line);
  }
  return result;
}

YamlRef relocated(const YamlNode& node, const Conversion& conversion) {
  auto copy = std::make_shared<YamlNode>(node);
  copy->at = {conversion.sbml, conversion.sbml_line(node.at.line), 0};
  for (Snippet::Anchor& anchor : copy->anchors) anchor = {anchor.offset, conversion.sbml_line(anchor.line), 0};
  for (YamlRef& item : copy->items) item = relocated(*item, conversion);
  for (YamlEntry& entry : copy->entries)
    entry = {relocated(*entry.key, conversion), relocated(*entry.value, conversion)};
  return copy;
}

}  // namespace

bool is_sbml_file(const std::filesystem::path& file) {
  const std::u32string extension = folded_case(file.extension().string());
  return extension == U".xml" || extension == U".sbml";
}

std::string sbml_to_yaml(const std::filesystem::path& file) { return convert_sbml(file).yaml; }

YamlRef parse_sbml(const std::filesystem::path& file) {
  const Conversion conversion = convert_sbml(file);
  return relocated(*parse_yaml(conversion.yaml, file.string() + " (as YAML)"), conversion);
}

}  // namespace mcsim
