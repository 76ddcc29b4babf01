"""The rows of the built-in adapters. catalogue/README.md has their notation."""

from pathlib import Path

_FOLDER = Path(__file__).parent
HARVEST_TORCH = _FOLDER / "harvest_torch.py"


def rows_of(framework: str) -> str:
    return "\n".join(path.read_text("utf-8") for path in sorted(_FOLDER.glob(f"{framework}*.rows")))
