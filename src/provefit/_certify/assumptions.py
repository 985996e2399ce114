"""What a certificate takes for granted, in the words that its reviewer reads."""

from collections.abc import Iterator, Sequence

from provefit._certify.certificate import Certificate
from provefit._tables.spelling import quoted


def assumptions(certificate: Certificate, given: Sequence[str], foreign: bool) -> tuple[str, ...]:
    route, grouped = certificate.route, certificate.groups is not None
    if grouped:
        named = f" (by {quoted(certificate.group_column)})" if certificate.group_column else ""
        sampling = (
            f"The {certificate.groups:,} groups{named} are drawn independently from the population "
            "in which the model is used. The bound covers a random row of a new group, not the "
            "error per row."
        )
    else:
        sampling = (
            "The rows are drawn independently from the population in which the model is used: "
            "none was repeated, dropped or added because of what it holds or of a result."
        )
    found = [sampling, *declarations(certificate)]
    found.append("The columns, their types and the set of labels count as declared.")
    if certificate.horizon is not None:
        found.append(
            "Within a risk band, the end of follow-up tells nothing of when the event would have "
            "come. A competing event counts as an end of follow-up, so the risks are those of a "
            "world without it, which are higher than the real ones."
        )
    if foreign:
        found.append("The user's code treats each row by itself, whatever rows come with it.")
    if route == "fresh":
        found.append("These rows played no part in fitting or choosing the model.")
        return tuple(found)
    found.append(
        "Nothing was fitted to these rows beforehand, and the settings and the seed were not "
        "chosen by trying others on them."
    )
    if given:
        found.append(f"Chosen without seeing any row but design rows: the {', the '.join(given)}.")
    if route != "all":
        learned = "The model was" if route == "design" else "The features were"
        found.append(f"{learned} learned from the design rows alone.")
    if route != "all" or grouped:
        found.append("The probability is over the sample and over the draw of the rows' roles.")
    return tuple(found)


def declarations(certificate: Certificate) -> Iterator[str]:
    """The checks that were not made for this certificate, which its reviewer must hear of."""
    if certificate.independent:
        yield (
            "The author declared that rows which look alike are independent, so copies and "
            "repeated subjects were not checked for."
        )
    if not certificate.overlap_checked:
        yield (
            "Overlap with the rows that the model met before was not checked, since its private "
            "file was not at hand."
        )
