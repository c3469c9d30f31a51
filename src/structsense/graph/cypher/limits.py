"""What one query may use."""

import math
from dataclasses import dataclass

from structsense.errors import ConfigError
from structsense.graph.cypher.tokens import CypherError

MEGABYTE = 1 << 20


@dataclass(frozen=True)
class Limits:
    seconds: float = 10
    rows: int = 1000
    megabytes: int = 1024

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 < value < math.inf:
                raise ConfigError(f"The limit on a query's {name} is {value}. Give a number above 0.")

    def too_slow(self) -> CypherError:
        return _stopped(f"after {self.seconds:g} seconds")

    def too_large(self) -> CypherError:
        return _stopped(f"for lack of memory (the limit is {self.megabytes:,} MB)")


def _stopped(why: str) -> CypherError:
    return CypherError(f"The query was stopped {why}. Start from a named entity, or shorten its paths.")
