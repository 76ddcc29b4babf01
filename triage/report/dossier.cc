#include "triage/report/dossier.h"

#include "reference/case_json.h"

namespace tensorsift {

void write_dossier(Target&, const Path& folder, const Finding& finding, const Case& original,
                   const Reduced&) {
  write_file((folder / finding.reproducer()).parent_path() / "original.json",
             to_json(original).dump(1) + "\n");
}

}  // namespace tensorsift
