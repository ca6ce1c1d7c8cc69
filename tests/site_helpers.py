"""Build part of the site with the real command, and decode its packs without a browser."""

import base64
import gzip
import json
import os
import re
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

# Runs `lmp site` with only the build jobs named in its first argument.
_PARTIAL_BUILD_SCRIPT = """
import sys
from lmpapp.cli import main
from lmpapp.site import build

list_all_jobs = build.list_build_jobs
selected = sys.argv[1].split(",")
build.list_build_jobs = lambda seed: [job for job in list_all_jobs(seed) if job.name in selected]
main(["site", *sys.argv[2:]])
"""


def run_lmp_site(job_names, *arguments, **environment):
    """Run `lmp site` for `job_names`, which are lesson keys, data set names, or "prior"."""
    command = [sys.executable, "-c", _PARTIAL_BUILD_SCRIPT, ",".join(job_names), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def write_lesson(path, title, **sources):
    """Write a notebook with the Markdown `title`, and a code cell for each id in `sources`."""
    code_cells = [new_code_cell(source, id=cell_id) for cell_id, source in sources.items()]
    nbformat.write(new_notebook(cells=[new_markdown_cell(title, id="title"), *code_cells]), path)


def unpack_script(script):
    """Return the value in a pack's `script`. This is a reference implementation of loader.js."""
    table = json.loads(gzip.decompress(base64.b64decode(re.search(r', "(.*)"\)', script)[1])))

    def resolve_item(item):
        return resolve_entry(table[item[0]]) if isinstance(item, list) else item

    def resolve_entry(entry):
        if isinstance(entry, dict):
            return {key: resolve_item(item) for key, item in entry.items()}
        return entry if isinstance(entry, str) else [resolve_item(item) for item in entry]

    return resolve_entry(table[-1])[0]


def read_files(directory):
    """Return the content of every file under `directory`, by relative path."""
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}
