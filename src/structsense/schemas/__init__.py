"""What to extract: the schema repository, and the marks for writing a schema as a Pydantic class."""

from structsense.schemas.marks import Align, EntityOf, Identity, Inferred, Quoted

__all__ = ["Align", "EntityOf", "Identity", "Inferred", "Quoted"]
