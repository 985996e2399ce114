"""What a certificate takes on trust, in words for its reader."""

from collections.abc import Sequence


def assumptions(route: str, grouped: bool, given: Sequence[str], foreign: bool) -> tuple[str, ...]:
    if grouped:
        sampling = (
            "The groups are drawn independently from the population in which the model is used. "
            "The bound covers a random row of a new group, not the error per row."
        )
    else:
        sampling = (
            "The rows are drawn independently from the population in which the model is used: "
            "none was repeated, dropped or added because of what it holds or of a result."
        )
    found = [sampling, "The columns, their types and the set of labels count as declared."]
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
