"""The child of an EncodingProcess. It loads the models that its parent names, and encodes tasks under them."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ctxsim.indexer.models.jobs import ModelRequest, Task
from ctxsim.query.api.errors import CtxsimError


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not get among the answers.
    questions = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    messages: queue.Queue[Any] = queue.Queue()
    encoders: dict[ModelRequest, Any] = {}
    tokenising = ThreadPoolExecutor(1)

    def answer(message: object) -> None:
        pickle.dump(message, answers, protocol=5)
        answers.flush()

    def listen() -> None:
        try:
            while True:
                message = pickle.load(questions)
                is_task = isinstance(message, Task)
                messages.put((message, is_task and tokenising.submit(encoders[message.model].plan, message.job)))
        finally:
            os._exit(0)  # The parent has gone, however it went.

    threading.Thread(target=listen, daemon=True).start()
    gc.disable()  # The imports make a million objects that all stay, and collecting would only walk them.
    # Now, while the parent is busy with WordNet. transformers would leave it until a model is loaded.
    import transformers.modeling_utils  # noqa: F401

    from ctxsim.indexer.encoders.encoder import Encoder
    from ctxsim.indexer.encoders.loading import silence_libraries

    gc.freeze()
    gc.enable()
    silence_libraries()
    try:
        while True:
            message, planned = messages.get()
            if planned:
                answer(encoders[message.model].run(planned.result(), answer, message.layers))
            else:
                encoders[message] = Encoder(message)
                answer(encoders[message].facts)
    except CtxsimError as error:
        answer(error)
    except Exception as error:
        print(f"{type(error).__name__}: {error}".replace("\n", " "), file=sys.stderr, flush=True)
    os._exit(1)


if __name__ == "__main__":
    serve()
