// write_sample FOLDER [TEXT]: writes the sample report in every format, for other tools to validate.
#include <fstream>

#include "report/accept/accepted.h"
#include "report/formats/formats.h"
#include "tests/report/sample.h"

int main(int argc, char** argv) {
  using namespace cuaudit::report;
  if (argc < 2) return 2;
  const cuaudit::Options options{.copies = true, .values = true, .notes = true};
  RecordBuilder run = argc > 2 ? run_with_text(argv[2]) : sample_run();
  run.raise(cuaudit::Rule::memset_value);
  run.raise(cuaudit::Rule::short_copy);
  run.at(run.raise(cuaudit::Rule::lost_result)).site = cuaudit::SiteId::none;
  const Report report = run.accepted({parse_suppressions("short-copy:main.cu\nleak:nowhere")}, options);
  for (const auto& [name, render] : {std::pair{"report.json", &to_json},
                                     {"report.sarif", to_sarif},
                                     {"report.xml", to_junit},
                                     {"report.html", to_html}}) {
    if (!(std::ofstream(std::filesystem::path(argv[1]) / name) << render(report, options))) return 1;
  }
  return 0;
}
