"""One module per DVC stage: read params, call the library, write outs."""

import os
import sys

from alzfuse.core.process import ONE_THREAD

# Here, because thread counts can only be fixed before numpy loads.
os.environ.update(ONE_THREAD)
# Ctrl-C while a stage still imports is no fault to report.
sys.excepthook = lambda kind, *rest: (
    None if kind is KeyboardInterrupt else sys.__excepthook__(kind, *rest)
)
