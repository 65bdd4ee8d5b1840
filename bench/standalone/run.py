"""Times generated kernels beside the library's, and vector operations beside hand-written ones."""

import os
import subprocess
import sys
from pathlib import Path

sys.exit(subprocess.call(Path(os.environ["DTYPEKIT_BUILD"], "bin", "standalone_bench")))
