"""A validation is checked as the file would be if it had no other certificate."""

from provefit._tables.content import Content
from provefit._verify.claims import Json


def document_for(document: Json, content: Content) -> Json:
    """The document about these rows. What a validation does not state follows from what it does."""
    if document["certificate"]["digest"] == content.digest:
        return document
    for validation in document.get("validations", ()):
        if (certificate := validation["certificate"])["digest"] == content.digest:
            return document | {
                "certificate": certificate,
                "plan": [{"route": "fresh", "share": 1, "searched": None}],
                "claim": {"option": 0, "weight": 1, "total_weight": 1},
                "validation": validation["name"],
            }
    return document


def other_certificates(sealed: Json, checked: Json) -> list[str]:
    """A sentence on the certificates in the file that are about other rows, if there are any."""
    names = [
        f"the validation {validation['name']!r}"
        for validation in sealed.get("validations", ())
        if validation["certificate"] is not checked["certificate"]
    ]
    if sealed["certificate"] is not checked["certificate"]:
        names.insert(0, "the model's first certificate")
    return [f"What is about other rows, and needs those: {', '.join(names)}."] if names else []
