"""While the package is built, fetches the sentence encoder and encodes the glossary with it.

The tutor itself never uses the network. If the download fails, it searches by words alone.
"""

import shutil
import sys

import numpy as np
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NOTICE = f"""{MODEL}, by the Sentence Transformers project, under the
Apache License 2.0: https://huggingface.co/{MODEL}
Its matrices are rounded here to 8 bits.
"""


def fetch(folder):
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    vocabulary = hf_hub_download(MODEL, "vocab.txt")
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    folder.mkdir(exist_ok=True)
    for name, array in weights.items():
        if name.startswith("pooler") or array.dtype != np.float32:
            continue
        if array.ndim == 2:
            scale = np.abs(array).max(axis=1) / 127
            np.save(folder / f"{name}.scale.npy", scale)
            array = (array / scale[:, None]).round().astype(np.int8)
        np.save(folder / f"{name}.npy", array)
    shutil.copyfile(vocabulary, folder / "vocab.txt")
    (folder / "NOTICE").write_text(NOTICE, encoding="utf-8")  # Written last: it marks success.


class Hook(BuildHookInterface):
    def initialize(self, version, build_data):
        sys.path.insert(0, self.root)
        from tutor.answers import encoder, meaning
        from tutor.answers.reference import entries
        from tutor.course.folder import Course

        if not (encoder.FOLDER / "NOTICE").exists():
            try:
                fetch(encoder.FOLDER)
            except Exception as error:
                self.app.display_warning(f"Without {MODEL}, questions match by words: {error}")
                return
        meaning.store([entry for path in Course().references for entry in entries(path)])
