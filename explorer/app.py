"""The Flask application."""

from importlib.resources import files

from flask import Flask, Response, render_template
from werkzeug.exceptions import HTTPException, SecurityError

from ctxsim.explorer import addresses, filters
from ctxsim.explorer.access import Access
from ctxsim.explorer.history import History
from ctxsim.explorer.responses import taken_notes
from ctxsim.explorer.tasks import Tasks
from ctxsim.explorer.views import labelling, pairs, search, word, words
from ctxsim.query import CtxsimError, InputError
from ctxsim.query.pages import Layout
from ctxsim.query.pages.parts import add_parts

LARGEST_FORM = 100_000
# Flask refuses every other name, so a site cannot point its own at this machine.
HOSTS = ["127.0.0.1", "localhost"]
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


def create_app(layout: Layout, tasks: Tasks, access: Access) -> Flask:
    app = Flask("ctxsim.explorer.app")
    app.config.update(TRUSTED_HOSTS=HOSTS, MAX_CONTENT_LENGTH=LARGEST_FORM, DEBUG=False)
    app.extensions.update(layout=layout, tasks=tasks, history=History())
    add_parts(app.jinja_env)
    app.jinja_env.filters.update(filters.FILTERS)
    app.jinja_env.globals.update(here=addresses.here, to=addresses.to, carried=addresses.CARRIED)
    app.jinja_env.globals.update(notes=taken_notes, index_path=str(layout.root))
    for name in app.jinja_env.list_templates(["html"]):  # Or the first look at each view waits for them to compile.
        app.jinja_env.get_template(name)
    app.before_request(access.refusal)
    app.after_request(access.remember)
    app.after_request(_add_headers)
    app.add_url_rule("/parts.css", view_func=_shared_style)
    for views in (words, word, labelling, search, pairs):
        app.register_blueprint(views.blueprint)
    app.register_error_handler(CtxsimError, _explain)
    app.register_error_handler(HTTPException, _explain_refusal)
    return app


def _shared_style() -> Response:
    return Response((files("ctxsim.query.pages") / "parts.css").read_bytes(), mimetype="text/css")


def _add_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = POLICY
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")  # So that going back shows the labels as they now are.
    return response


def _explain(error: CtxsimError) -> tuple[str, int]:
    return render_template("error.html", message=str(error)), 400 if isinstance(error, InputError) else 503


def _explain_refusal(error: HTTPException) -> Response | tuple[str, int]:
    """A page for another host name must say nothing of the index, not even its path."""
    if isinstance(error, SecurityError):
        return Response("ctxsim answers only at 127.0.0.1 and localhost.", 400, mimetype="text/plain")
    faults = {404: "There is no such page.", 500: "ctxsim has a fault. The terminal that runs it has the details."}
    status = error.code or 500
    return render_template("error.html", message=faults.get(status, error.description)), status
