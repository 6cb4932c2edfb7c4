// Syntax trees as text, and errors as values, for the front end's tests.
#pragma once

#include <fmt/core.h>

#include <string>

#include "models/syntax/tree.hpp"
#include "tests/support/catch.hpp"

namespace mcsim::test {

/// In prefix form: (+ a (* b 2)).
inline std::string show(const Expr& e) {
  using Kind = Expr::Kind;
  if (e.kind == Kind::Number) return fmt::format("{}", e.number);
  if (e.kind == Kind::Name) return e.name;
  std::string text = "(";
  for (const auto& [kind, word] : {std::pair{Kind::Negate, "neg"},
                                   {Kind::Not, "not"},
                                   {Kind::And, "and"},
                                   {Kind::Or, "or"},
                                   {Kind::Conditional, "if"},
                                   {Kind::Index, "index"},
                                   {Kind::List, "list"},
                                   {Kind::Comprehension, "for "}}) {
    if (e.kind == kind) text += word;
  }
  text += e.name;
  for (const Operator op : e.ops) text.append(text.size() > 1 ? "," : "").append(spelling(op));
  for (std::size_t i = 0; i < e.args.size(); ++i) {
    const bool named = e.kind == Kind::Call && !e.keywords.at(i).empty();
    text += " " + (named ? e.keywords[i] + "=" : "") + show(e.args[i]);
  }
  return text + ")";
}

inline std::string show(const Statements& statements) {
  const std::vector<std::string> words = {"set",   "update",   "if",   "while",  "for",
                                          "break", "continue", "stop", "return", "tally"};
  std::string text;
  for (const Stmt& s : statements) {
    text += (text.empty() ? "" : "; ") + words.at(static_cast<std::size_t>(s.kind));
    if (s.kind == Stmt::Kind::Update) text += spelling(s.op);
    if (!s.name.empty()) text += " " + s.name;
    for (const Expr& e : s.exprs) text += " " + show(e);
    if (!s.body.empty()) text += " {" + show(s.body) + "}";
    if (!s.otherwise.empty()) text += " else {" + show(s.otherwise) + "}";
  }
  return text;
}

inline std::string place(const Position& at) { return fmt::format("{}:{}", at.line, at.column); }

inline std::string repeated(const std::string& text, int times) {
  std::string result;
  for (int i = 0; i < times; ++i) result += text;
  return result;
}

/// A wrong input, the "line:column" of its error, and words of the message or the hint.
struct Fault {
  std::string input, place, words;
};

template <class Read>
void check_faults(Read read, const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    INFO(fault.input.substr(0, 300));
    try {
      read(fault.input);
      FAIL_CHECK("it was accepted");
    } catch (const InputError& error) {
      // The echo of the source line is left out, or it would supply the words.
      const std::string all = error.what();
      const std::size_t hint = all.find("\n  hint: ");
      const std::string said = all.substr(0, all.find('\n')) + (hint == std::string::npos ? "" : all.substr(hint));
      INFO(said);
      CHECK(place(error.at()) == fault.place);
      CHECK(said.find(fault.words) != std::string::npos);
    }
  }
}

}  // namespace mcsim::test
