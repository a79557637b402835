"""The command in a forked process that something happens to. Importing this loads the kernels, once."""

import multiprocessing
import os
import resource
import sys

import neocort.jobs.detect
import neocort.jobs.runner
from neocort.cli.main import main
from tests.jobs.conftest import SMALL

neocort.Detector().run([1.0])

_EFFECTS = {"write", "fsync", "truncate", "replace", "unlink", "mkdir", "commit", "execute"}


def run(*arguments, log, signal=None, moment=0, since=("_take",), file_bytes=None):
    """The exit status. The signal comes just before or after a call that changes a file.

    Such moments are counted once the functions in `since` have been called, in that order.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    process = context.Process(target=_suffer, args=(arguments, log, signal, moment, since, file_bytes))
    process.start()
    process.join()
    return process.exitcode


def _suffer(arguments, log, signal, moment, since, file_bytes):
    def count(frame, event, function):
        nonlocal moment, since
        if event == "call" and since[:1] == (frame.f_code.co_name,):
            since = since[1:]
        if not since and event in ("c_call", "c_return") and function.__name__ in _EFFECTS:
            moment -= 1
            if moment == 0:
                os.kill(os.getpid(), signal)

    for setting in SMALL:
        setattr(*setting)
    if file_bytes is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
    sys.argv = ["neocort", "detect", "--workers", "1", *map(str, arguments)]
    with log.open("w") as sys.stderr:
        sys.setprofile(count if signal else None)
        try:
            main()
        finally:
            sys.setprofile(None)
            sys.stderr = sys.__stderr__
