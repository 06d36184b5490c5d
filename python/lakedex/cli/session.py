"""The connection that a command works on."""

from __future__ import annotations

import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue

from lakedex._errors import Error, UsageError, translated_errors
from lakedex._extension import connect
from lakedex._interrupt import interruptibly
from lakedex._lakedex import Lakedex
from lakedex._official import load_packaged, load_reader
from lakedex.cli import output
from lakedex.cli.files import read_text

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_BAR_WIDTH = 20


class Session:
    """Opens the home of `--home` and runs `--init`. `sql` is what the command is going to run."""

    def __init__(self, args: Namespace, sql: str = "") -> None:
        script = read_text(args.init, "--init") if args.init else ""
        # A command downloads nothing unless its SQL says INSTALL.
        self.con = connect(home=args.home, config={"autoinstall_known_extensions": False})
        self.dex = Lakedex(self.con)
        with translated_errors():
            # DuckDB would draw its bar on stdout.
            self.con.execute(f"SET enable_progress_bar_print = false; SET enable_progress_bar = {sys.stderr.isatty()}")
            for table_format in ("iceberg", "delta"):
                if table_format in (script + sql).lower():
                    load_reader(self.con, table_format)
            load_packaged(self.con, "httpfs")
            load_packaged(self.con, "azure")
        if script:
            try:
                with translated_errors():
                    interruptibly(self.con, lambda: self.con.execute(script))
            except Error as error:
                raise UsageError(f"--init {args.init}: {error}") from error

    def home(self) -> str:
        ((home,),) = self.con.execute("SELECT current_setting('lakedex_home')").fetchall()
        return str(home)

    @contextmanager
    def progress(self, label: str) -> Iterator[None]:
        """Shows how far the running statement is, if stderr is a terminal and the statement takes a while."""
        if not sys.stderr.isatty():
            yield
            return
        done: SimpleQueue[None] = SimpleQueue()  # unlike an Event, it survives a KeyboardInterrupt
        drawer = threading.Thread(target=self._draw_until, args=(done, label[:40]), daemon=True)
        drawer.start()
        try:
            yield
        finally:
            done.put(None)
            drawer.join()

    def _draw_until(self, done: SimpleQueue[None], label: str) -> None:
        start = time.monotonic()
        if _arrives(done, _QUIET_SECONDS):
            return
        while True:
            percent = min(self.con.query_progress(), 100)
            bar = f" [{'#' * int(percent * _BAR_WIDTH / 100):{_BAR_WIDTH}}] {percent:3.0f}%" if percent >= 0 else ""
            output.progress(f"{label}{bar} {time.monotonic() - start:.0f} s")
            if _arrives(done, _REDRAW_SECONDS):
                break
        output.progress("")


def _arrives(done: SimpleQueue[None], seconds: float) -> bool:
    try:
        done.get(timeout=seconds)
    except Empty:
        return False
    return True
