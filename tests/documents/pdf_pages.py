"""Small PDFs for tests, drawn line by line."""

import io
import textwrap

from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from structsense.documents.pdf import reader

PROSE = (
    "Granule cells of the dentate gyrus receive their input from layer two of the entorhinal cortex and send "
    "mossy fibres to the pyramidal neurons of the next field, where a single contact can make its target fire "
    "and so can store a sparse pattern that differs from every pattern the animal has met on earlier days, "
    "which is thought to keep similar memories apart while the older ones are slowly moved to other regions."
)
OTHER_PROSE = (
    "Purkinje cells of the cerebellum are contacted by one climbing fibre and by many parallel fibres, whose "
    "strength falls when both are active together, so that an error in a movement changes the next attempt."
)


def make_pdf(*pages, **options):
    """Return a PDF in which each page is drawn by a function of the canvas."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(600, 800), **options)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def read_pages(*pages, **options):
    return reader.read(make_pdf(*pages, **options))


def wrap(text, width=52):
    return textwrap.wrap(text, width)


def put(canvas, lines, x=50, y=700, font="Times-Roman", size=10, leading=12):
    canvas.setFont(font, size)
    for index, line in enumerate([lines] if isinstance(lines, str) else lines):
        canvas.drawString(x, y - index * leading, line)


def paragraphs(document):
    return document.text.strip().split("\n\n")


def scan_of(draw):
    """Return a function that draws a picture of the page that `draw` makes."""
    import pypdfium2

    pdf = pypdfium2.PdfDocument(make_pdf(draw))
    picture = pdf[0].render(scale=2, grayscale=True).to_pil().copy()
    pdf.close()
    return lambda canvas: canvas.drawImage(ImageReader(picture), 0, 0, 600, 800)
