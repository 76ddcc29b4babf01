// The files of page/, compiled in.
#pragma once

namespace tensorsift {

extern const char* const kPageHtml;
extern const char* const kPageStyle;
extern const char* const kPageScript;

}  // namespace tensorsift
