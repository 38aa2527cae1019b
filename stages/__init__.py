"""One module per DVC stage: read params, call the library, write outs."""

import os

from alzfuse.core.process import ONE_THREAD

# Here, because thread counts can only be fixed before numpy loads.
os.environ.update(ONE_THREAD)
