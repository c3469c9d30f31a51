"""A text, a config and a few concepts that the pipeline's tests share."""

from pathlib import Path

from structsense.ontology.concepts import Concept, Ontology, Synonym

ROOT = Path(__file__).parents[1]

SENTENCES = [
    "Astrocytes surround the synapses of the dentate gyrus (DG).",
    "In the mouse, the DG makes new granule cells.",
    "Epilepsy alters astrocytes and the gene SCN1A.",
]
TEXT = " ".join(SENTENCES)
ENTITIES = {
    "astrocytes": "CELL_TYPE",
    "dentate gyrus": "BRAIN_REGION",
    "DG": "BRAIN_REGION",
    "mouse": "SPECIES",
    "granule cells": "CELL_TYPE",
    "Epilepsy": "DISEASE",
    "SCN1A": "GENE",
}


def _ontology(name, *rows):
    concepts = [
        Concept(
            f"{name}:{n}", f"http://purl.obolibrary.org/obo/{name}_{n}", label, tuple(map(Synonym, others))
        )
        for n, label, *others in rows
    ]
    return Ontology(name, "test", "tests", concepts)


ONTOLOGIES = [
    _ontology(
        "CL",
        ("0000127", "astrocyte"),
        ("0000120", "granule cell", "granule neuron"),
        ("0001031", "cerebellar granule cell", "granule neuron"),
        ("0000540", "neuron", "nerve cell"),
    ),
    _ontology("UBERON", ("0001885", "dentate gyrus"), ("0001876", "amygdala"), ("0002037", "cerebellum")),
    _ontology("MONDO", ("0005027", "epilepsy"), ("0100135", "Dravet syndrome", "SCN1A")),
    _ontology("NCBITaxon", ("10090", "Mus musculus", "mouse"), ("9606", "Homo sapiens", "human")),
]


def plain_config(**tasks):
    """Four agents as a structsense user writes them. Each argument updates a task, or adds one."""
    stages = {
        "extraction_task": ("extractor_agent", "Extract entities and key_terms from {input_text}."),
        "alignment_task": ("alignment_agent", "Map {extracted_structured_information}."),
        "judge_task": ("judge_agent", "Evaluate {aligned_structured_information}."),
        "humanfeedback_task": ("humanfeedback_agent", "Apply {user_feedback_text}."),
    }
    agents = {
        agent: {
            "role": f"role of {agent}",
            "goal": f"goal of {agent}",
            "backstory": f"story of {agent}",
            "llm": {"model": f"model-of-{agent}"},
        }
        for agent, _ in stages.values()
    }
    config = {key: {"description": text, "agent_id": agent} for key, (agent, text) in stages.items()}
    for key, changes in tasks.items():
        config[key] = config.get(key, {}) | changes
    return {"agent_config": agents, "task_config": config}


def by_text(result):
    return {entity["entity"]: entity for entity in result["entities"]}


def reasons(result):
    return [entry["reason"] for entry in result["rejected"]]
