"""One HTML file that shows a result beside its document."""

from structsense.export.report.page import render_html

__all__ = ["render_html"]
