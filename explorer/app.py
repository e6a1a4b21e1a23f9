"""The Flask application. It refuses other sites, since any open page can send requests to this machine."""

from collections import defaultdict
from urllib.parse import urlsplit

from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException, SecurityError

from ctxsim.explorer import addresses, filters
from ctxsim.explorer.rankings import Rankings
from ctxsim.explorer.responses import taken_notes
from ctxsim.explorer.views import labelling, pairs, search, word, words
from ctxsim.query import CtxsimError, InputError
from ctxsim.query.pages import Layout

LARGEST_FORM = 100_000
# Flask refuses every other name, so a site cannot point its own at this machine.
HOSTS = ["127.0.0.1", "localhost"]
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
REFUSAL = "ctxsim refuses requests from other sites. To follow a link from one, paste it into a new tab's address bar."


def create_app(layout: Layout, rankings: Rankings) -> Flask:
    app = Flask("ctxsim.explorer.app")
    app.config.update(TRUSTED_HOSTS=HOSTS, MAX_CONTENT_LENGTH=LARGEST_FORM, DEBUG=False)
    app.extensions.update(layout=layout, rankings=rankings, history=defaultdict(labelling.WordHistory))
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(filters.FILTERS)
    app.jinja_env.globals.update(here=addresses.here, to=addresses.to, carried=addresses.CARRIED)
    app.jinja_env.globals.update(notes=taken_notes, index_path=str(layout.root))
    for name in app.jinja_env.list_templates():  # Or the first look at each view waits for them to compile.
        app.jinja_env.get_template(name)
    app.before_request(_refuse_other_sites)
    app.after_request(_add_headers)
    for views in (words, word, labelling, search, pairs):
        app.register_blueprint(views.blueprint)
    app.register_error_handler(CtxsimError, _explain)
    app.register_error_handler(HTTPException, _explain_refusal)
    return app


def _refuse_other_sites() -> Response | None:
    """Another port of this machine is another site too. A request that names no source is not a page's."""
    if isinstance(request.routing_exception, SecurityError):
        raise request.routing_exception
    sources = [request.headers[name] for name in ("Origin", "Referer") if name in request.headers]
    is_ours = all(urlsplit(source)[:2] == ("http", request.host) for source in sources)
    if is_ours and request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none"):
        return None
    return Response(REFUSAL, 403, mimetype="text/plain")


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
