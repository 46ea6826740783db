"""The demo's folder of synthetic extracts."""

from pathlib import Path

from firmcast.synthetic.files import write_extracts
from firmcast.synthetic.panel import synthetic_panel
from schemas.errors import UserError
from schemas.settings import SETTINGS_FILE

SETTINGS = 'label = "Synthetic data: no firm, broker or website here is real."\n'


def write_demo(folder: Path) -> Path:
    """Write the extracts in a folder of their own under `folder`, and give that."""
    extracts = folder / "synthetic-extracts"
    try:
        extracts.mkdir(parents=True, exist_ok=True)
        write_extracts(synthetic_panel(), extracts)
        (extracts / SETTINGS_FILE).write_text(SETTINGS, encoding="utf-8")
    except OSError as error:
        raise UserError(
            f"{folder}: the demo cannot be written here ({error}). Name another folder."
        ) from None
    return extracts
