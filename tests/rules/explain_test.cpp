// Every rule explains itself.
#include "core/rules/engine/explain.h"

#include <gtest/gtest.h>

namespace cuaudit::rules {
namespace {

TEST(Explain, EveryRuleHasASummaryDetailsAndTwoExamples) {
  for (const RuleInfo& row : rule_table) {
    SCOPED_TRACE(row.id);
    EXPECT_EQ(&info(row.rule), &row);
    const Explanation& text = explain(row.rule);
    EXPECT_TRUE(text.summary.ends_with('.'));
    for (const std::string_view part : {text.details, text.faulty, text.fixed}) EXPECT_NE(part, "");
    EXPECT_NE(text.faulty, text.fixed);
  }
}

}  // namespace
}  // namespace cuaudit::rules
