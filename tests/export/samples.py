"""What a scripted model is given and what it answers, for each kind of result."""

from scripted import failure

MARKUP = "</script><img src=x onerror=alert(1)>"
BRAIN = (
    "🧠 The dentate gyrus granule cells express SEPT2 and MARCH1.\n\n"
    f"The dentate gyrus held -70 mV, as =SUM(A1) and {MARKUP} show. Memory needs it.\n"
)
DRUGS = "Aspirin inhibits COX1. Aspirin also relieves headache.\n"
FILLER = "Nothing more was recorded on that day, and the work went on as before. " * 4
TRIALS = f"The ALPHA trial gave 10 mg in Oslo to adults.\n\n{FILLER}\n\nThe ALPHA trial gave 20 mg in later years.\n"
FORM = """Sleep Check

In the past week, how often did this happen? | Never | Sometimes | Often
1. I lay awake | 0 | 1 | 2
2. I woke too early | 0 | 1 | 2
3. I dozed by day | 0 | 1 | 2

How much did it bother you? Not much / A lot

What is your age?

Add the three answers for the total score.
"""
SCALE = [{"name": name, "value": value} for value, name in enumerate(["Never", "Sometimes", "Often"])]
QUESTIONS = ["I lay awake", "I woke too early", "I dozed by day"]
FORM_REPLY = {
    "activity": {"prefLabel": "Sleep Check", "preamble": "In the past week, how often did this happen?"},
    "items": [
        *({"question": question, "inputType": "radio", "responseOptions": SCALE} for question in QUESTIONS),
        {
            "question": "How much did it bother you?",
            "responseOptions": [{"name": "Not much"}, {"name": "A lot"}],
        },
        {"question": "What is your age?", "inputType": "number"},
    ],
    "scores": [{"name": "total score", "method": "sum", "items": []}],
}

STRING = {"type": "string"}
ARM = {"type": "object", "properties": {"who": STRING, "places": {"type": "array", "items": STRING}}}
TRIAL = {
    "name": {"type": "string", "x-identity": True},
    "page": STRING,
    "=odd name/é": STRING,
    "dose": {"type": "object", "properties": {"mg": {"type": "number"}}},
    "arms": {"type": "array", "items": ARM},
}
TRIAL_SCHEMA = {
    "type": "object",
    "properties": {"trials": {"type": "array", "items": {"type": "object", "properties": TRIAL}}},
}


def trial_reply(call):
    if "20 mg" in call.material:
        return {"trials": [{"name": "ALPHA", "dose": {"mg": 20}}]}
    arms = [{"who": "adults", "places": ["Oslo"]}]
    first = {"name": "ALPHA", "page": "front", "=odd name/é": "trial", "dose": {"mg": 10}, "arms": arms}
    return {"trials": [first] if "10 mg" in call.material else []}


def entities(*pairs):
    return [{"entity": entity, "label": label} for entity, label in pairs]


ENTITIES = {
    "text": BRAIN,
    "schema": "entities",
    "reply": {
        "entities": entities(
            ("dentate gyrus", "REGION"),
            ("SEPT2", "GENE"),
            ("MARCH1", "GENE"),
            ("-70 mV", "VALUE"),
            ("=SUM(A1)", "VALUE"),
            (MARKUP, "VALUE"),
            ("amygdala", "REGION"),
        ),
        "key_terms": ["Memory"],
    },
}
CHUNKED = {"text": TRIALS, "schema": TRIAL_SCHEMA, "enable_chunking": True, "chunk_size": 200}
RUNS = {
    "entities": ENTITIES,
    "stage_file": ENTITIES | {"single": True},
    "unjudged": ENTITIES | {"skip_judge_llm": True},
    "empty": {"text": BRAIN, "schema": "entities", "reply": {"entities": [], "key_terms": []}},
    "relations": {
        "text": DRUGS,
        "schema": "relations",
        "reply": {
            "relations": [
                {
                    "head": "Aspirin",
                    "head_type": "DRUG",
                    "relation": relation,
                    "tail": tail,
                    "tail_type": kind,
                }
                for relation, tail, kind in [
                    ("inhibits", "COX1", "GENE"),
                    ("is used for", "headache", "SIGN"),
                ]
            ]
        },
    },
    "events": {
        "text": DRUGS,
        "schema": "events",
        "reply": {
            "events": [
                {
                    "trigger": "inhibits",
                    "event_type": "Block",
                    "arguments": [{"role": "agent", "text": "Aspirin"}],
                }
            ]
        },
    },
    "resources": {
        "text": "PoseKit is a tool that tracks mice. It was trained on MouseSet.\n",
        "schema": "resources",
        "reply": {"resources": [{"name": "PoseKit", "type": "Tool", "mentions": {"datasets": ["MouseSet"]}}]},
    },
    "news": {
        "text": "Bridge opens\n\nMayor Ida Berg opened the bridge in Bergen on 3 May.\n",
        "schema": "news",
        "reply": {
            "headline": "Bridge opens",
            "date": "3 May",
            "places": ["Bergen"],
            "people": [{"name": "Ida Berg", "role": "Mayor"}],
        },
    },
    "questionnaire": {"text": FORM, "schema": "questionnaire", "reply": FORM_REPLY},
    "nested": CHUNKED | {"reply": trial_reply},
    "partial": CHUNKED
    | {
        "reply": lambda call: failure(400, "too odd") if "20 mg" in call.material else trial_reply(call),
        "judge": failure(400, "no judge"),
    },
}


def concept(iri="http://purl.obolibrary.org/obo/UBERON_0001885", curie="UBERON:0001885"):
    """The keys that alignment adds."""
    return {
        "ontology_id": iri,
        "curie": curie,
        "ontology_label": "dentate gyrus of hippocampal formation",
        "ontology": "UBERON",
        "concept_score": 0.98,
        "matched_name": "dentate gyrus",
        "match_method": "exact synonym",
        "concept_mapping_status": "mapped",
    }


FAILED_LOOKUP = {"ontology_id": None, "concept_mapping_status": "failed"}
