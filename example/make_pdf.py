"""Write hippocampus.pdf, the two-page example. Every run gives the same bytes."""

import sys
from pathlib import Path

from reportlab.lib.pagesizes import A5
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate

TITLE = "The hippocampus in memory and disease"
PAGES = [
    {
        "Anatomy": "The hippocampus lies in the medial temporal lobe and is needed to form new episodic "
        "memories. Its main input comes from the entorhinal cortex, whose axons end on granule cells in the "
        "dentate gyrus (DG). Granule cells excite pyramidal neurons, which pass the signal on to the "
        "subiculum. Interneurons set the rhythm of this circuit by inhibiting it.",
        "Plasticity": "In the mouse, the DG makes new neurons throughout adult life. They arise from neural "
        "stem cells and take several weeks to mature. Running raises their number, and it also raises "
        "expression of the gene BDNF. Astrocytes support the circuit by clearing glutamate from synapses.",
    },
    {
        "Disease": "Alzheimer disease damages the entorhinal cortex early and then spreads to the "
        "hippocampus, so loss of recent memory is often its first sign. Microglia gather around amyloid "
        "plaques and can remove synapses. In humans, a variant of the gene APOE is the strongest common "
        "genetic risk factor for the late-onset form. The hippocampus is also a frequent source of seizures "
        "in temporal lobe epilepsy, in which many pyramidal neurons die.",
        "Outlook": "The hippocampus does not work alone. The amygdala strengthens memories of emotional "
        "events, and the prefrontal cortex helps to recall old ones. Recordings in the rat show that "
        "sequences of activity are replayed during sleep, which may move memories into the neocortex.",
    },
]

BODY = ParagraphStyle("body", fontName="Times-Roman", fontSize=11, leading=15)
HEADING = ParagraphStyle("heading", fontName="Helvetica-Bold", fontSize=13, leading=20, spaceBefore=14)
LARGE = ParagraphStyle("title", fontName="Helvetica-Bold", fontSize=18, leading=22)


def draw_margins(canvas, document):
    width, height = A5
    canvas.setFont("Helvetica", 8)
    canvas.drawCentredString(width / 2, height - 36, "StructSense example document")
    canvas.drawCentredString(width / 2, 32, str(document.page))


def write(path):
    story = [Paragraph(TITLE, LARGE)]
    for sections in PAGES:
        for heading, text in sections.items():
            story += [Paragraph(heading, HEADING), Paragraph(text, BODY)]
        story.append(PageBreak())
    document = SimpleDocTemplate(
        str(path), pagesize=A5, leftMargin=48, rightMargin=48, title=TITLE, author="", invariant=True
    )
    document.build(story[:-1], onFirstPage=draw_margins, onLaterPages=draw_margins)


if __name__ == "__main__":
    write(sys.argv[1] if len(sys.argv) > 1 else Path(__file__).with_name("hippocampus.pdf"))
