// A finding as a Markdown issue for the framework's own tracker.
#pragma once

#include "triage/store/campaign_store.h"

namespace tensorsift {

// `details` is the content of details.json.
std::string issue_text(const Finding& finding, const Json& details, const std::string& reproducer);

}  // namespace tensorsift
