"""The Flask application."""

from collections import defaultdict

from flask import Flask, Response, render_template
from werkzeug.exceptions import HTTPException, SecurityError

from ctxsim.explorer import addresses, filters, guards, notes
from ctxsim.explorer.rankings import Rankings
from ctxsim.explorer.views import labelling, pairs, search, word, words
from ctxsim.query import CtxsimError, InputError
from ctxsim.query.pages import Layout

LARGEST_FORM = 100_000


def create_app(layout: Layout, rankings: Rankings) -> Flask:
    app = Flask("ctxsim.explorer.app")
    app.config.update(TRUSTED_HOSTS=guards.HOSTS, MAX_CONTENT_LENGTH=LARGEST_FORM, DEBUG=False)
    app.extensions.update(layout=layout, rankings=rankings, history=defaultdict(labelling.WordHistory))
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(filters.FILTERS)
    app.jinja_env.globals.update(here=addresses.here, to=addresses.to, notes=notes.taken, index_path=str(layout.root))
    for name in app.jinja_env.list_templates():  # Or the first look at each view waits for them to compile.
        app.jinja_env.get_template(name)
    app.before_request(guards.refuse_other_sites)
    app.after_request(guards.add_headers)
    for views in (words, word, labelling, search, pairs):
        app.register_blueprint(views.blueprint)
    app.register_error_handler(CtxsimError, _explain)
    app.register_error_handler(HTTPException, _explain_refusal)
    return app


def _explain(error: CtxsimError) -> tuple[str, int]:
    return render_template("error.html", message=str(error)), 400 if isinstance(error, InputError) else 503


def _explain_refusal(error: HTTPException) -> Response | tuple[str, int]:
    """A page for another host name must say nothing of the index, not even its path."""
    if isinstance(error, SecurityError):
        return Response("ctxsim answers only at 127.0.0.1 and localhost.", 400, mimetype="text/plain")
    faults = {404: "There is no such page.", 500: "ctxsim has a fault. The terminal that runs it has the details."}
    status = error.code or 500
    return render_template("error.html", message=faults.get(status, error.description)), status
