"""The routes, and what every answer has in common."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from flask import Flask, Response, request, send_file
from msgspec.structs import replace

from reporter.errors import InputError, ReporterError
from reporter.render.pages import fill
from reporter.render.views.base import Style, Wording
from reporter.render.words import Words
from reporter.settings import Settings
from reporter.web import lists, reports, review, samples
from reporter.web.addresses import Address
from reporter.web.corrections import Correction, correction_of
from reporter.web.guards import HEADERS, AccessGuard
from reporter.web.media import MediaFolder
from reporter.web.page_request import PageRequest
from reporter.web.parameters import CHOICE, WORDING, Query
from reporter.web.problems import Problem, RefusedError
from reporter.web.renamed import present_address
from reporter.web.served_archive import ServedArchive

_PAGES: dict[str, Callable[[PageRequest], Response]] = {
    "": lists.front,
    "runs": lists.runs,
    "run": reports.run,
    "compare": reports.compare,
    "history": reports.history,
    "rank": reports.rank,
    "labels": review.labels,
    "samples": samples.samples,
}
_SAY_WHICH_PAGE = "lang", "name", "experiment", "run", "baseline", "candidate"


def create_app(archive: ServedArchive, guard: AccessGuard, media: MediaFolder | None = None) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["PROVIDE_AUTOMATIC_OPTIONS"] = False

    def page(route: str) -> Response:
        given = list(request.args.lists())
        try:
            return _PAGES[route](PageRequest(archive, media, Query(route, given)))
        except (InputError, RefusedError) as error:
            # Here, and not in the general handler, as the guard has let this request in.
            if not (problem := Problem.of(error)).is_the_readers_to_correct:
                raise
            if isinstance(error, InputError) and error.code in ("no_run", "no_experiment"):
                old = Address(route, Query(route, given).texts)
                if address := present_address(old, archive.store()):
                    return Response(status=302, headers={"Location": str(address)})
            return _explain(problem, archive.settings, correction_of(error, archive, route, given))

    for route in _PAGES:
        app.add_url_rule(f"/{route}", f"/{route}", partial(page, route))

    @app.get("/script.js")
    def script() -> Response:
        return Response(
            fill("served/script.js", Style(settings=archive.settings)), mimetype="text/javascript"
        )

    @app.get("/media")
    def medium() -> Response:
        if not (
            found := media and media.file_of(request.args.get("file", ""), request.args.get("token", ""))
        ):
            raise RefusedError("no_page")
        return send_file(*found)

    @app.before_request
    def check_access() -> None:
        guard.check(request)

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    app.register_error_handler(Exception, lambda error: _explain(Problem.of(error), archive.settings))
    return app


def _explain(problem: Problem, settings: Settings, correction: Correction | None = None) -> Response:
    """The page about a problem.

    It has the built-in templates and no logo, as the user's own may be what failed.
    """
    plain = Settings() if problem.is_for_a_stranger else replace(settings, templates=None, vocabulary=None)
    style = Style(Words(), plain)
    for language in (settings.language, request.args.get("lang")):
        with suppress(ReporterError):
            style = Wording(language).style(plain, None) if language else style
    language = None if style.words.language == settings.language else style.words.language
    here = Address(request.path.removeprefix("/"), dict(request.args.lists()))
    kept = {name: texts for name, texts in here.parameters.items() if name in _SAY_WHICH_PAGE}
    options = {*CHOICE, "where", "by", "folds"} - WORDING.keys()
    was_changed = any(any(here.parameters.get(name, ())) for name in options)
    page = fill(
        "served/problem.html",
        style,
        problem=problem,
        correction=correction,
        navigation=correction and correction.navigation,
        home=str(Address("../" * request.path.count("/", 1)).but(lang=language)),
        plainly=Address(here.route, kept) if was_changed and here.route in _PAGES else None,
    )
    return Response(page, problem.status, problem.headers)
