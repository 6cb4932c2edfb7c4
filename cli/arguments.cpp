#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <charconv>
#include <sstream>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "cli/console.hpp"

namespace mcsim::cli {
namespace {

namespace po = boost::program_options;

std::string long_name(const Option& option) {
  const std::string name = option.name;
  return name.substr(0, name.find(','));
}

std::string usage_line(const Usage& usage) {
  return fmt::format("usage: mcsim {}{}{} [options]", usage.command, usage.operands.empty() ? "" : " ", usage.operands);
}

[[noreturn]] void refuse_usage(const Usage& usage, const std::string& message, const std::string& hint = {}) {
  throw InputError({}, message, hint.empty() ? fmt::format("see 'mcsim {} --help'", usage.command) : hint);
}

po::options_description describe_options(const Usage& usage) {
  po::options_description description("options", 100);
  for (const Option& option : usage.options) {
    if (option.value != nullptr) {
      description.add_options()(option.name, po::value<std::string>()->value_name(option.value), option.help);
    } else {
      description.add_options()(option.name, option.help);
    }
  }
  description.add_options()("help,h", "show this text");
  return description;
}

std::vector<po::option> split_words(const Usage& usage, const po::options_description& description,
                                    const std::vector<std::string>& words) {
  // A prefix that is unique today would change its meaning with the next option.
  constexpr int kStyle = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(words).options(description).style(kStyle).run().options;
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names = {"--help"};
    for (const Option& option : usage.options) names.push_back("--" + long_name(option));
    const std::string typed = error.get_option_name().substr(0, error.get_option_name().find('='));
    refuse_usage(usage, fmt::format("'{}' has no option '{}'", usage.command, excerpt(typed)),
                 did_you_mean(typed, names));
  } catch (const po::error& error) {
    refuse_usage(usage, error.what());
  }
}

void check_counts(const Usage& usage, const Arguments& arguments) {
  for (const Option& option : usage.options) {
    if (option.value != nullptr && !option.repeatable && arguments.values(long_name(option)).size() > 1) {
      refuse_usage(usage, fmt::format("--{} is given more than once", long_name(option)));
    }
  }
  const std::size_t least = usage.operands.empty() ? 0 : 1;
  if (arguments.operands.size() < least) {
    refuse_usage(usage, fmt::format("'{}' needs {}", usage.command, usage.operands), usage_line(usage));
  }
  if (arguments.operands.size() > least && !usage.operands.ends_with("...")) {
    refuse_usage(usage, fmt::format("unexpected argument '{}'", excerpt(arguments.operands[least])), usage_line(usage));
  }
}

template <class Integer>
bool read_all(std::string_view text, Integer& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace

std::optional<std::uint64_t> parse_whole(std::string text) {
  std::erase(text, '_');
  // The exponent moves the point in the text: a double would lose the low bits of a seed.
  std::uint8_t zeros = 0;
  if (const std::size_t e = text.find_first_of("eE"); e != std::string::npos) {
    if (!read_all(text.substr(text[e + 1] == '+' ? e + 2 : e + 1), zeros)) return {};
    text.resize(e);
  }
  if (text.find_first_of("0123456789") == std::string::npos) return {};
  const std::size_t point = std::min(text.find('.'), text.size());
  text.erase(point, 1).append(zeros, '0');
  if (text.find_first_not_of('0', point + zeros) != std::string::npos) return {};
  // 10.000 is ten thousand to some and ten to others.
  if (zeros == 0 && text.size() == point + 3) return {};
  std::uint64_t number = 0;
  if (!read_all(text.substr(0, point + zeros), number)) return {};
  return number;
}

std::optional<std::string> Arguments::value(const std::string& name) const {
  const std::vector<std::string> all = values(name);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

std::vector<std::string> Arguments::values(const std::string& name) const {
  return has(name) ? options.at(name) : std::vector<std::string>{};
}

std::optional<std::uint64_t> Arguments::whole(const std::string& name, WholeBounds bounds) const {
  const auto [least, most] = bounds;
  const std::optional<std::string> text = value(name);
  if (!text) return {};
  const std::optional<std::uint64_t> number = parse_whole(*text);
  if (number && *number >= least && *number <= most) return number;
  throw InputError(
      {}, fmt::format("--{} is '{}'; it must be a whole number from {} to {}", name, excerpt(*text), least, most),
      number ? "" : "write it like 1000, 1_000 or 1e3");
}

std::optional<int> Arguments::choice(const std::string& name, const std::vector<std::string>& choices) const {
  const std::optional<std::string> text = value(name);
  if (!text) return {};
  const auto found = std::find(choices.begin(), choices.end(), *text);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  std::string list;
  for (const std::string& item : choices) list += (list.empty() ? "" : ", ") + item;
  throw InputError({}, fmt::format("--{} is '{}'; it must be one of {}", name, excerpt(*text), list),
                   did_you_mean(*text, choices));
}

std::optional<Arguments> parse_arguments(const Usage& usage, const std::vector<std::string>& words) {
  const po::options_description description = describe_options(usage);
  Arguments arguments;
  for (const po::option& option : split_words(usage, description, words)) {
    std::vector<std::string>& into =
        option.position_key >= 0 ? arguments.operands : arguments.options[option.string_key];
    into.insert(into.end(), option.value.begin(), option.value.end());
  }
  if (arguments.has("help")) {
    std::ostringstream help;
    help << usage_line(usage) << "\n\n" << usage.summary << "\n\n" << description;
    print(help.str());
    return {};
  }
  check_counts(usage, arguments);
  return arguments;
}

}  // namespace mcsim::cli
