"""Time reading and chunking generated PDFs of 100 and 1,000 pages, each in a process of its own.

uv run python evaluation/reading/run.py [PAGES...]
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHUNK_SIZE = 2000
LINES_IN_COLUMN = 62
WORDS = (
    "the of in and to a was were with that for by from neurons cortex synaptic receptor hippocampus cells "
    "expression dendritic inhibitory excitatory stimulation recorded increased reduced protein layer mice "
    "projection axons density sections labelled response membrane calcium plasticity analysis compared"
)


def write_pdf(path, pages):
    """Write a journal's pages: two columns of about 6,500 characters, running heads and broken words."""
    from reportlab.pdfgen.canvas import Canvas

    generator, vocabulary = random.Random(0), WORDS.split()
    canvas, carried = Canvas(str(path), invariant=True), ""
    for page in range(1, pages + 1):
        canvas.setFont("Times-Italic", 8)
        canvas.drawString(50, 805, "Journal of Generated Pages")
        canvas.drawRightString(545, 805, str(page))
        canvas.setFont("Times-Roman", 10)
        for left in (50, 308):
            for row in range(LINES_IN_COLUMN):
                line, carried = next_line(generator, vocabulary, carried)
                canvas.drawString(left, 775 - 11.5 * row, line)
        canvas.showPage()
    canvas.save()


def next_line(generator, vocabulary, line):
    while True:
        word = generator.choice(vocabulary)
        word = word.capitalize() if line.endswith(".") else word
        word += "." if generator.random() < 0.05 else ""
        if len(line) + len(word) < 56:
            line = f"{line} {word}".lstrip()
        elif len(word) > 8 and len(line) < 51:
            return f"{line} {word[:4]}-", word[4:]
        else:
            return line, word


def measure(path):
    started = time.perf_counter()
    from structsense.documents.chunking import chunk_document
    from structsense.documents.read import read_document

    document = read_document(path)
    chunks = chunk_document(document, CHUNK_SIZE)
    seconds = time.perf_counter() - started
    if "Generated Pages" in document.text or "- " in document.text:
        sys.exit("A running head or a broken word is still in the text.")
    usage = resource.getrusage(resource.RUSAGE_SELF)
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(
        f"| {len(document.page_starts):,} | {len(document.text):,} | {len(chunks):,} "
        f"| {seconds:.1f} | {usage.ru_utime + usage.ru_stime:.1f} | {megabytes:.0f} |"
    )


def main(counts):
    print("| Pages | Characters | Chunks | Wall s | CPU s | Peak MB |\n|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for pages in counts:
            path = Path(folder, f"{pages}.pdf")
            write_pdf(path, pages)
            subprocess.run([sys.executable, __file__, "--measure", str(path)], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2])
    else:
        main([int(count) for count in sys.argv[1:]] or [100, 1000])
