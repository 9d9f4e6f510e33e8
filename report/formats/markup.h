// Builds XML and HTML. All text passes through `printable` here and is escaped by pugixml.
#pragma once

#include <initializer_list>
#include <pugixml.hpp>
#include <string>
#include <string_view>

namespace cuaudit::report {

struct Attribute {
  Attribute(const char* key, std::string_view text);
  Attribute(const char* key, double number);

  const char* name;
  std::string value;
};

pugi::xml_node add_element(pugi::xml_node parent, const char* tag, std::initializer_list<Attribute> attributes = {},
                           std::string_view text = {});

void add_line(pugi::xml_node parent, std::string_view text);

std::string serialise(const pugi::xml_document& document, unsigned flags);

}  // namespace cuaudit::report
