"""The gate as JUnit XML, which CI systems show as test results."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reporter.render.text import printable
from reporter.render.views.comparison.check import CheckView


def render_junit(view: CheckView) -> bytes:
    check = view.check
    run = check.run
    totals = {
        "tests": str(len(check.outcomes)),
        "failures": str(len(check.failures)),
        "errors": "0",
        "skipped": str(sum(outcome.skipped for outcome in check.outcomes)),
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=printable(f"reporter check {run.path}"))
    for outcome in check.outcomes:
        places = (
            outcome.where.label,
            outcome.change and outcome.change.metric,
            outcome.kind == "blocker" and outcome.reason,
        )
        name = " ".join((outcome.rule, *(f"[{place}]" for place in places if place)))
        # CI systems follow a test by its class and name, so neither may change from run to run.
        case = SubElement(suite, "testcase", classname=printable(run.experiment), name=printable(name))
        if outcome.skipped:
            SubElement(case, "skipped", message=printable(view.value_text(outcome)))
        elif not outcome.passed:
            message = printable(view.explanation(outcome))
            SubElement(case, "failure", message=message, type=outcome.kind).text = message
    if view.warnings:
        SubElement(suite, "system-err").text = "\n".join(map(printable, view.warnings))
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
