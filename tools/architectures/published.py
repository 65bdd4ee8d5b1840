"""Verifies presets on a published model, as the sweep does on tiny ones.

Run it with the peers' Python.
"""

import argparse
import tempfile
from pathlib import Path

import tiny
from huggingface_hub import snapshot_download
from transformers import AutoConfig
from verify import Source


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dtypekit", help="the built command")
    parser.add_argument("model", help="its name on the Hugging Face Hub")
    parser.add_argument("formats", nargs="+", help="each is a value of --to")
    options = parser.parse_args()

    files = Path(
        snapshot_download(options.model, allow_patterns=["config.json", "model*.safetensors*"])
    )
    classes = tiny.classes_of(AutoConfig.from_pretrained(files).model_type)
    choice = tiny.find_input(tiny.load(classes[0], files)[0])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name, "source")
        folder.symlink_to(files)
        source = Source(folder, [options.dtypekit, "convert"], [], choice)
        for to in options.formats:
            source.check(["--to", to], classes)
            print(f"{options.model}: {to} loads", flush=True)


if __name__ == "__main__":
    main()
