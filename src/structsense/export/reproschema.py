"""A questionnaire as a ReproSchema folder. Names come from the folder's name and from counting, never from a model."""

import json
import posixpath
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from structsense.errors import StructSenseError
from structsense.export.contents import Contents, Leaf, as_json, as_text, leaves, plain
from structsense.export.folder import write_folder
from structsense.export.questionnaire import Fields, Question, read_questionnaire, text_at
from structsense.export.scoring import Unusable, read_score
from structsense.export.tables import describe_value

Json = dict[str, Any]

CONTEXT = "https://raw.githubusercontent.com/ReproNim/reproschema/main/releases/1.0.0/reproschema"
# ReproSchema's `number` input takes whole numbers only.
_FREE_INPUTS = {
    "number": ("float", "xsd:decimal"),
    "float": ("float", "xsd:decimal"),
    "integer": ("number", "xsd:integer"),
    "date": ("date", "xsd:date"),
}
_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def write_reproschema(contents: Contents, folder: Path) -> list[str]:
    name = re.sub(r"[^a-z0-9]+", "_", folder.name.lower()).strip("_")[:40]
    layout = _Layout(contents, name if name[:1].isalpha() else f"form_{name}".rstrip("_"))
    if faults := check_references(layout.files):
        raise StructSenseError(f"The ReproSchema folder was not written: {faults[0]}. Please report this.")
    write_folder(
        folder, {path: (json.dumps(file, indent=2) + "\n").encode() for path, file in layout.files.items()}
    )
    return layout.notes


def check_references(files: dict[str, Json]) -> list[str]:
    """Find what ReproSchema's validator lets pass: broken links, stray files and unknown variables."""
    faults, reached = [], set()
    for path, file in files.items():
        properties = file.get("ui", {}).get("addProperties", [])
        listed, order = [entry["isAbout"] for entry in properties], file.get("ui", {}).get("order", [])
        options = [file["responseOptions"]] if isinstance(file.get("responseOptions"), str) else []
        links = {posixpath.normpath(f"{path}/../{link}") for link in (*listed, *order, *options)}
        faults += [f"{path} refers to the missing {link}" for link in sorted(links - files.keys())]
        reached |= links
        if order != [entry["isAbout"] for entry in properties if entry["isVis"]]:
            faults.append(f"{path} does not order exactly its visible items")
        variables = [entry["variableName"] for entry in properties]
        if len(set(filter(_VARIABLE.fullmatch, variables))) != len(variables):
            faults.append(f"{path} has a repeated or malformed variable name")
        used = " ".join(f"{rule['variableName']} {rule['jsExpression']}" for rule in file.get("compute", ()))
        faults += [
            f"{path} uses the unknown {name}" for name in sorted({*_VARIABLE.findall(used)} - {*variables})
        ]
    unused = [
        path
        for path, file in files.items()
        if path not in reached and file["category"] != "reproschema:Protocol"
    ]
    return faults + [f"nothing refers to {path}" for path in unused]


class _Layout:
    def __init__(self, contents: Contents, name: str) -> None:
        self.files: dict[str, Json] = {}
        self.notes: list[str] = []
        self._contents, self._name, self._home = contents, name, f"activities/{name}"
        self._form = form = read_questionnaire(contents)
        self._scales: dict[str, str] = {}
        items = [self._add_item(question, number) for number, question in enumerate(form.questions, 1)]
        computed = [
            rule for n, given in enumerate(form.rules, 1) if (rule := self._add_score(given, n, items))
        ]
        if rejected := contents.result.rejected:
            self.notes.append(
                f"Rejected in extraction or review, and so not in the folder: {len(rejected)} items or values."
            )
        shown = [_property(f"items/{item}", item, is_visible=True) for item in items]
        hidden = [
            _property(f"items/{r['variableName']}", r["variableName"], is_visible=False) for r in computed
        ]
        about = [form.description, f"Extracted by StructSense from {contents.document.name or 'a text'}."]
        described = " ".join(filter(None, (*about, *contents.notes, *self.notes)))
        title = {"prefLabel": {"en": form.title or name}}
        self._add(
            f"{self._home}/{name}_schema",
            "Activity",
            **title,
            # An activity can hold no notes, so its own evidence goes into its description.
            description={
                "en": "\n".join([described, *(f"{key}: {line}" for key, line in _evidence(form.rest))])
            },
            preamble=form.preamble and {"en": form.preamble},
            citation=contents.document.doi and {"en": f"https://doi.org/{contents.document.doi}"},
            ui=_ui(shown + hidden),
            compute=computed,
        )
        link = _property(f"../{self._home}/{name}_schema", name, is_visible=True) | title
        self._add(
            f"{name}_protocol/{name}_protocol_schema",
            "Protocol",
            **title,
            description={"en": described},
            ui=_ui([link]),
        )

    def _add(self, path: str, category: str, **fields: Any) -> None:
        head = {"@context": CONTEXT, "id": posixpath.basename(path), "category": f"reproschema:{category}"}
        versions = {} if category == "ResponseOption" else {"schemaVersion": "1.0.0", "version": "0.0.1"}
        self.files[path] = (
            head | versions | {key: value for key, value in fields.items() if value not in (None, [])}
        )

    def _add_item(self, question: Question, number: int) -> str:
        name = f"{self._name}_{number}"
        input_type, value_type = _FREE_INPUTS.get(question.input_type or "", ("text", "xsd:string"))
        options: str | Json = {"valueType": [value_type]}
        if question.choices:
            input_type = "select" if question.input_type in ("select", "dropdown") else "radio"
            options = self._add_scale(question)
        elif question.input_type in ("radio", "checkbox", "select", "dropdown"):
            self.notes.append(
                f"Item {number} is a choice, but no options were extracted. It takes free text."
            )
        self._add(
            f"{self._home}/items/{name}",
            "Item",
            prefLabel={"en": question.own_id or name},
            question={"en": question.text},
            ui={"inputType": input_type},
            responseOptions=options,
            additionalNotesObj=_notes(question.fields),
        )
        return name

    def _add_scale(self, question: Question) -> str:
        """Return the link to its choices, which questions with the same ones share."""
        scores, choices = question.scores, question.choices
        values: Sequence[object] = scores or [
            choice.name if choice.value is None else as_text(choice.value) for choice in choices
        ]
        scale = {
            **(_range(min(scores), max(scores), scores) if scores else {"valueType": ["xsd:string"]}),
            "multipleChoice": question.is_multiple,
            "choices": [
                {"name": {"en": c.name}, "value": value} for c, value in zip(choices, values, strict=True)
            ],
        }
        name = self._scales.setdefault(as_json(scale), f"options_{len(self._scales) + 1}")
        self._add(f"{self._home}/{name}", "ResponseOption", **scale)
        return f"../{name}"

    def _add_score(self, rule: Fields, number: int, items: list[str]) -> Json | None:
        questions = self._form.questions
        try:
            score = read_score(rule, questions, self._contents.result)
        except Unusable as reason:
            self.notes.append(f"The score {as_json(plain(rule))} is left out: {reason}.")
            return None
        name, count = f"{self._name}_score_{number}", len(score.members)
        self.notes += [
            f"Score {number} leaves out item {index + 1}, which has no number in the document."
            for index in score.supplements
        ]
        scales = [questions[index].scores for index in score.members]
        low, high, total = (
            sum(map(min, scales)),
            sum(map(max, scales)),
            " + ".join(items[i] for i in score.members),
        )
        if score.is_mean:
            low, high, total = low / count, high / count, f"({total}) / {count}"
        options = _range(low, high, [low, *(value for scale in scales for value in scale)])
        self._add(
            f"{self._home}/items/{name}",
            "Item",
            prefLabel={"en": text_at(rule, "name", "preflabel", "variablename") or name},
            ui={
                "inputType": "number" if options["valueType"] == ["xsd:integer"] else "float",
                "readonlyValue": True,
            },
            responseOptions=options,
            additionalNotesObj=_notes(rule),
        )
        return {"variableName": name, "jsExpression": total}


def _range(low: float, high: float, values: Iterable[float]) -> Json:
    kind = "xsd:integer" if all(isinstance(value, int) for value in values) else "xsd:decimal"
    return {"valueType": [kind], "minValue": low, "maxValue": high}


def _property(link: str, variable: str, *, is_visible: bool) -> Json:
    return {"isAbout": link, "variableName": variable, "isVis": is_visible}


def _ui(properties: list[Json]) -> Json:
    order = [entry["isAbout"] for entry in properties if entry["isVis"]]
    return {"order": order, "addProperties": properties, "shuffle": False}


def _notes(fields: Fields) -> list[Json]:
    return [
        {"source": "structsense", "column": key, "value": line} for key, line in _evidence(leaves(fields))
    ]


def _evidence(values: Iterable[Leaf]) -> Iterable[tuple[str, str]]:
    for leaf in values:
        yield leaf.path, describe_value(leaf.evidence) if leaf.evidence else as_text(leaf.value)
        yield from ((f"conflict in {leaf.path}", describe_value(rival)) for rival in leaf.conflicts)
