"""Reading a PDF as a person does: glyphs to lines, lines to columns and tables, then to paragraphs."""
