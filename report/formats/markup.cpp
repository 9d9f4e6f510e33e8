#include "report/formats/markup.h"

#include <sstream>

#include "core/model/format.h"
#include "report/wording/printable.h"

namespace cuaudit::report {

Attribute::Attribute(const char* key, std::string_view text) : name(key), value(printable(text)) {}
Attribute::Attribute(const char* key, double number) : name(key), value(formatted("{:.1f}", number)) {}

pugi::xml_node add_element(pugi::xml_node parent, const char* tag, std::initializer_list<Attribute> attributes,
                           std::string_view text) {
  pugi::xml_node element = parent.append_child(tag);
  for (const Attribute& attribute : attributes) element.append_attribute(attribute.name) = attribute.value.c_str();
  if (!text.empty()) element.text() = printable(text).c_str();
  return element;
}

void add_line(pugi::xml_node parent, std::string_view text) {
  parent.append_child(pugi::node_pcdata).set_value((printable(text) + '\n').c_str());
}

std::string serialise(const pugi::xml_document& document, unsigned flags) {
  std::ostringstream out;
  document.save(out, "  ", flags);
  return std::move(out).str();
}

}  // namespace cuaudit::report
