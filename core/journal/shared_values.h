// Keeps a --deep log small. A long value that recurs, such as a kernel's arguments or the summary of a buffer that did
// not change, stands once in a line of its own, and later lines refer to it. docs/formats.md has the grammar.
#pragma once

#include <list>
#include <ostream>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cuaudit::journal {

class ValueSharer {
 public:
  explicit ValueSharer(std::ostream& out) : out_(out) {}

  // Takes a line as `encode` gives it. Writes the values that are new, and then the line.
  void write(std::string_view line);

 private:
  struct Kept {
    std::string text;
    std::size_t id;
  };

  std::string with_references(std::string_view text);
  std::string reference_to(std::string_view value);

  std::ostream& out_;
  std::list<Kept> kept_;  // the least lately used first
  std::unordered_map<std::string_view, std::list<Kept>::iterator> by_text_;
  std::size_t used_in_line_ = 0;
};

class SharedValues {
 public:
  // Keeps the value if the line is one, and gives null. Otherwise gives the line with the values in place of its
  // references, until the next call. Throws FormatError.
  const std::string* take(std::string_view line, std::size_t line_limit);

 private:
  std::vector<std::string> values_;  // by id
  std::string line_;
};

}  // namespace cuaudit::journal
