"""What keeps the views of one word quick."""

import functools
import threading
from collections.abc import Callable

from flask import Response, make_response, request
from flask.typing import ResponseReturnValue
from threadpoolctl import ThreadpoolController

from ctxsim.query.pages import prepare_connections, small_queries

# They take turns. So a label never finds another of them reading, which would make it copy the database.
_turn = threading.Lock()
_thread_pools = ThreadpoolController()


def about_one_word(answer: Callable[[], ResponseReturnValue]) -> Callable[[], Response]:
    @functools.wraps(answer)
    def quickly() -> Response:
        # numpy's threads would spin after each small product, and keep a core from the queries.
        with _turn, small_queries(), _thread_pools.limit(limits=1, user_api="blas"):
            response = make_response(answer())
        if request.method == "GET":  # After a POST the next request is on its way already.
            response.call_on_close(prepare_connections)
        return response

    return quickly
