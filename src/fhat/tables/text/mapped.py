"""A large file's bytes, left where they are: copying them takes half as long as parsing them."""

import mmap
from pathlib import Path


class Mapped(mmap.mmap):
    path: Path
