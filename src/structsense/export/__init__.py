"""Results in other formats."""

from structsense.export.formats import export_result

__all__ = ["export_result"]
