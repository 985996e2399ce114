"""A validation is checked as the file would be if it had no other certificate."""

from base64 import b64encode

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
                "order": b64encode(content.order.astype("<u4").tobytes()).decode(),
                "validation": validation["name"],
            }
    return document
