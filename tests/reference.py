"""Where the public tracks and format samples are. They are not part of the project."""

import os
from pathlib import Path

REFERENCE_DATA = Path(os.environ.get("LEADLINE_TEST_DATA_DIR") or Path(__file__).parents[2] / "shared/data")
