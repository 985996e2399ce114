"""What the page needs of the verifier's verdict, and how it words the outcome."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from provefit._tables import printable


class Verdict(Protocol):
    """Each check is its name, whether it passed, and a detail.

    `assumptions` and `left_out` were worked out from the data.
    """

    @property
    def outcome(self) -> str: ...
    @property
    def conditional(self) -> bool: ...
    @property
    def replayed(self) -> bool: ...
    @property
    def checks(self) -> Sequence[tuple[str, bool, str]]: ...
    @property
    def unchecked(self) -> Sequence[str]: ...
    @property
    def warnings(self) -> Sequence[str]: ...
    @property
    def assumptions(self) -> Sequence[str]: ...
    @property
    def left_out(self) -> Mapping[str, str]: ...
    @property
    def reordered(self) -> bool: ...
    @property
    def remedy(self) -> str: ...


class Standing(NamedTuple):
    """A class of page.css, and the outcome as a word, as a sentence and as a caveat up front."""

    style: str
    word: str
    sentence: str
    proviso: str = ""


_CONDITION = "what was learned on design rows used no other row"


def standing_of(verdict: Verdict) -> Standing:
    if verdict.outcome == "fails":
        return Standing("fails", "Failed", "The certificate does not hold.")
    proviso = f"The verifier also had to assume that {_CONDITION}." * verdict.conditional
    if verdict.warnings:
        sentence = "The arithmetic is right, but there are signs that the guarantee is void."
        return Standing("doubt", "Warning signs", sentence, proviso)
    if verdict.outcome == "not repeated":
        sentence = (
            "The arithmetic is right, but a replay did not repeat the fit on other software or "
            "hardware, which neither confirms nor refutes it."
        )
        remedy = f"To repeat it, {printable(verdict.remedy)}."
        return Standing("doubt", "Not repeated", f"{sentence} {remedy}", f"{sentence} {proviso}")
    if verdict.conditional:
        sentence = f"The certificate holds, on the condition that {_CONDITION}."
        return Standing("holds", "Passed, with a condition", sentence, proviso)
    word = "Passed and replayed" if verdict.replayed else "Passed"
    return Standing("holds", word, "The certificate holds.")
