"""OpenVINO, imported with its telemetry off. Only child processes import this, and only this imports it."""

import sys

# Importing openvino reports to Intel unless its telemetry package is missing, which this makes it seem.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino_genai as genai  # type: ignore[import-untyped]  # noqa: E402
from openvino import Tensor  # type: ignore[import-untyped]  # noqa: E402

__all__ = ["Tensor", "genai"]
