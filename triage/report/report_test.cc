#include <gmock/gmock.h>

#include "triage/report/checks.h"
#include "triage/report/stack.h"
#include "triage/report/text.h"

namespace tensorsift {
namespace {

using Status = GateCheck::Status;
using testing::ElementsAre;

TEST(Printable, KeepsValidText) {
  const std::string text = "tab\tline\n é 中 😀 <b> \\x00";
  EXPECT_EQ(printable(text), text);
  EXPECT_EQ(printable("a\r\nb"), "a\nb");
}

TEST(Printable, EscapesWhatIsNotUtf8) {
  EXPECT_EQ(printable("a\xff!"), "a\\xff!");
  EXPECT_EQ(printable("\xe4\xb8"), "\\xe4\\xb8");                    // Cut short.
  EXPECT_EQ(printable("\xc0\xbc"), "\\xc0\\xbc");                    // An overlong "<".
  EXPECT_EQ(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");           // A surrogate.
  EXPECT_EQ(printable("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80");  // Beyond Unicode.
}

TEST(Printable, EscapesWhatCannotBeSeen) {
  EXPECT_EQ(printable(std::string("\0\x1b\r\x7f", 4)), "\\x00\\x1b\\x0d\\x7f");
  EXPECT_EQ(printable("\u0085\u2028\uffff"), "\\u0085\\u2028\\uffff");
}

TEST(Printable, LeavesOutTheFoldersOfAbsolutePaths) {
  EXPECT_EQ(printable("in /home/me/a.py:3"), "in a.py:3");
  EXPECT_EQ(printable("File \"/home/my files/a.py\", line 3"), "File \"a.py\", line 3");
  EXPECT_EQ(printable("/env/lib/site-packages/torch/a.py"), "torch/a.py");
  const std::string others = "x / y // z /*a*/ out/findings/a.py https://example.org/a/b";
  EXPECT_EQ(printable(others), others);
}

TEST(Clipped, CutsBetweenCharacters) {
  EXPECT_EQ(clipped("a中", 4), "a中");
  EXPECT_EQ(clipped("a中", 3), "a [...]");
}

TEST(Markdown, FencesOutgrowTheirContent) {
  EXPECT_EQ(markdown_code("a``b\n`"), "``` a``b ` ```");
  EXPECT_EQ(markdown_block("````\n", "text"), "`````text\n````\n`````\n");
}

TEST(PythonStack, EndsWithItsFrames) {
  const std::string stack =
      "Fatal Python error: Aborted\n\nCurrent thread 0x1 (most recent call first):\n"
      "  File \"a.py\", line 1 in f\n\n";
  EXPECT_EQ(python_stack_in("noise\n" + stack + "Extension modules: x\n  more"), stack);
  EXPECT_EQ(python_stack_in("noise"), "");
}

std::vector<Status> statuses_of(const Conclusion& conclusion) {
  std::vector<Status> statuses;
  for (const GateCheck& check : checks_of(conclusion)) statuses.push_back(check.status);
  return statuses;
}

TEST(Checks, FindingsFailUnlessTheyAreKnownOrFixed) {
  Conclusion conclusion{.exit_status = 1};
  for (const char* state : {"new", "regressed", "known", "flaky", "fixed"})
    conclusion.findings.push_back({.id = state, .state = enum_named<FindingState>(state)});
  EXPECT_THAT(statuses_of(conclusion),
              ElementsAre(Status::kPassed, Status::kFailed, Status::kFailed, Status::kSkipped,
                          Status::kFailed, Status::kPassed));
}

TEST(Checks, OnlyAPassedPropertyPasses) {
  const Conclusion conclusion{.exit_status = 1,
                              .findings = {{.id = "a", .state = FindingState::kNew},
                                           {.id = "b", .state = FindingState::kKnown}},
                              .extra = Json::parse(R"({"properties": [
          {"status": "passed"}, {"status": "vacuous"}, {"status": "unconfirmed"},
          {"status": "failed", "findings": ["a"]}, {"status": "failed", "findings": ["b"]}]})")};
  EXPECT_THAT(statuses_of(conclusion),
              ElementsAre(Status::kPassed, Status::kPassed, Status::kSkipped, Status::kSkipped,
                          Status::kFailed, Status::kSkipped, Status::kFailed, Status::kSkipped));
}

TEST(Checks, TheRunAnswersForAStatusThatNothingElseExplains) {
  EXPECT_THAT(statuses_of({.exit_status = 0}), ElementsAre(Status::kPassed));
  EXPECT_THAT(statuses_of({.exit_status = 1}), ElementsAre(Status::kFailed));
  EXPECT_THAT(statuses_of({.exit_status = 2}), ElementsAre(Status::kError));
}

}  // namespace
}  // namespace tensorsift
