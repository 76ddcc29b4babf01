#include "targets/worker/records.h"

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>

#include "reference/interpreter/test_builders.h"
#include "targets/worker/replies.h"

namespace tensorsift {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string kZero = "\0\0\0\0"s;
const std::string kOne = "\1\0\0\0"s;
// Two int8 elements, 5 and -1, in storage 0.
const std::string kTensor =
    "t\4\0\0\0int8"s + kOne + "\2\0\0\0\0\0\0\0\0"s + kZero + "\2\0\0\0\5\xff"s;

// One run of one call, which is given `kTensor`.
std::string returning(const std::string& result) {
  return kZero + kOne + kOne + "=" + result + kOne + kTensor + "N" + kZero + kZero;
}

Records read(const std::string& bytes) {
  return records_from(parse_reply("{}\t" + absl::Base64Escape(bytes) + "\n"));
}

TEST(Records, HoldValuesAndTheirSharing) {
  const Records records = read(returning(kTensor));
  ASSERT_EQ(records.runs.size(), 1);
  EXPECT_EQ(records.runs[0].compiled, 1);
  const CallRecord& call = records.runs[0].calls.at(0);
  EXPECT_THAT(builders::numbers_of(call.result), ElementsAre(5, -1));
  EXPECT_EQ(call.result.array->storage, call.arguments.at(0).array->storage);
}

TEST(Records, AreRefusedWhereverTheyAreCutShort) {
  const std::string whole = returning(kTensor);
  for (size_t size = kZero.size() + 1; size < whole.size(); ++size)
    EXPECT_THROW(read(whole.substr(0, size)), UserError) << size;
}

TEST(Records, AreRefusedWithTheCause) {
  std::string deep;
  for (int level = 0; level < 1000; ++level) deep += "[" + kOne;
  for (const auto& [result, cause] : {std::pair{"?"s, "unknown tag"},
                                      {deep + "N", "nested too deeply"},
                                      {"[\xff\xff\xff\xff"s, "ends too soon"},
                                      {"S" + kOne + "\xff", "UTF-8"}}) {
    const std::string bytes = returning(result);
    EXPECT_THAT([&bytes] { read(bytes); }, ThrowsMessage<UserError>(HasSubstr(cause)));
  }
  EXPECT_THAT([] { parse_reply("{}\t?"); }, ThrowsMessage<UserError>(HasSubstr("base64")));
}

}  // namespace
}  // namespace tensorsift
