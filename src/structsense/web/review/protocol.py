"""What the page sends: one decision a request, each a call of the session."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from structsense.errors import ConfigError, first_fault
from structsense.review.items import Changes
from structsense.review.session import Session


class _Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Accept(_Sent):
    action: Literal["accept"]
    id: str

    def make(self, session: Session) -> Changes:
        return session.accept(self.id)


class Reject(_Sent):
    action: Literal["reject"]
    id: str
    start: int | None = None
    """Of the one occurrence that is meant."""

    def make(self, session: Session) -> Changes:
        if self.start is None:
            return session.reject(self.id)
        return session.reject_occurrence(self.id, self.start)


class Relabel(_Sent):
    action: Literal["relabel"]
    id: str
    label: str

    def make(self, session: Session) -> Changes:
        return session.relabel(self.id, self.label)


class Change(_Sent):
    action: Literal["change"]
    id: str
    path: str
    value: str

    def make(self, session: Session) -> Changes:
        return session.change(self.id, self.path, self.value)


class ChooseConcept(_Sent):
    action: Literal["concept"]
    id: str
    curie: str | None
    path: str = ""

    def make(self, session: Session) -> Changes:
        return session.choose_concept(self.id, self.curie, self.path)


class AddMention(_Sent):
    action: Literal["add_mention"]
    start: int
    end: int
    label: str
    everywhere: bool = False

    def make(self, session: Session) -> Changes:
        return session.add_mention(self.start, self.end, self.label, self.everywhere)


class AddRecord(_Sent):
    action: Literal["add_record"]
    key: str
    values: dict[str, str]
    near: int | None = None

    def make(self, session: Session) -> Changes:
        return session.add_record(self.key, self.values, self.near)


class Feedback(_Sent):
    action: Literal["feedback"]
    text: str

    def make(self, session: Session) -> Changes:
        return session.give_feedback(self.text)


class Undo(_Sent):
    action: Literal["undo"]

    def make(self, session: Session) -> Changes:
        return session.undo()


class Submission(_Sent):
    key: str = Field(max_length=100)
    """The same when a request is sent again because its reply was lost."""
    since: int = Field(ge=0)
    """The revision that the page shows."""
    decision: Annotated[
        Accept | Reject | Relabel | Change | ChooseConcept | AddMention | AddRecord | Feedback | Undo,
        Field(discriminator="action"),
    ]

    @classmethod
    def read(cls, body: bytes) -> "Submission":
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            raise ConfigError(f"The request is no decision ({first_fault(error)}).") from None
