"""Lungline: lung-ultrasound review. For research and teaching; not a medical device.

>>> import lungline
>>> lungline.score_clip("clip.mp4").b_lines.headline
'B-lines detected'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lungline.core.clinical.findings import Finding
    from lungline.core.clinical.operating_point import OperatingPoint
    from lungline.core.errors import LunglineError
    from lungline.core.inference.models import load_models
    from lungline.core.media.clip import open_clip
    from lungline.core.scoring.clip_score import score_clip
    from lungline.core.scoring.run import score_files

__all__ = [
    "Finding",
    "LunglineError",
    "OperatingPoint",
    "load_models",
    "open_clip",
    "score_clip",
    "score_files",
]

# Each is imported on first use, because every command and page starts by importing this file.
_MODULES = {
    "Finding": "clinical.findings",
    "LunglineError": "errors",
    "OperatingPoint": "clinical.operating_point",
    "load_models": "inference.models",
    "open_clip": "media.clip",
    "score_clip": "scoring.clip_score",
    "score_files": "scoring.run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'lungline' has no attribute {name!r}")
    return getattr(import_module(f"lungline.core.{_MODULES[name]}"), name)
