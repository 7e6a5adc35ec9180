"""The entry point. It installs the signal handlers before any slow import."""

import gc
import signal
import sys
from types import FrameType


def main() -> None:
    """Run the command line. After a signal, unwind and exit with 128 + its number, silently."""
    received_signals: list[int] = []

    def raise_interrupt(signal_number: int, _frame: FrameType | None) -> None:
        received_signals.append(signal_number)
        raise KeyboardInterrupt  # unwinding removes temporary files

    handled_signals = [
        number
        for number in signal.Signals
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP")
        and signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    ]
    try:
        for number in handled_signals:
            signal.signal(number, raise_interrupt)
        gc.set_threshold(200_000)  # imports and rows allocate many objects, but few cycles
        from lexcli.cli import app

        app.main()
    finally:
        for number in handled_signals:
            signal.signal(number, signal.SIG_DFL)
        # Replaces any exception: an extension module turns an interrupt into an ImportError.
        if received_signals:
            sys.exit(128 + received_signals[0])


if __name__ == "__main__":
    main()
