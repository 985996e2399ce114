"""The templates of the exports, beside those of the report, whose blocks they share."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, select_autoescape

from provefit._report.page import templates as report_templates


def render(template: str, **context: Any) -> str:
    return _templates().get_template(template).render(context)


@cache
def _templates() -> Environment:
    environment = report_templates().overlay(
        loader=PackageLoader("provefit._export"),
        autoescape=select_autoescape(["html"]),
        keep_trailing_newline=True,
    )
    environment.filters = environment.filters | {"repr": repr}
    blocks = report_templates().get_template("blocks.html").module
    environment.globals = {**environment.globals, "blocks": blocks}
    return environment
