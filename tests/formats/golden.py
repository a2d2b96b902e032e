"""What each parser made of its sample, and under which rules version.

After raising a rules version, record it: PYTHONPATH=tests python -m formats.golden
"""

import json
from dataclasses import asdict
from pathlib import Path

from formats.samples import SAMPLES
from recorpus.formats import FORMATS, parse

RECORD = Path(__file__).with_name("golden.json")


def current(format):
    document = parse(format, SAMPLES[format], ocr=format == "image")
    return json.loads(json.dumps({"rules": FORMATS[format].rules, "document": asdict(document)}))


def recorded():
    return json.loads(RECORD.read_bytes())


def updated(old, new):
    """The new records, provided that each change of output comes with a higher rules version."""
    for format, record in new.items():
        if format in old and record != old[format] and record["rules"] <= old[format]["rules"]:
            raise SystemExit(f"The output of {format} changed. Raise its rules version first.")
    return new


if __name__ == "__main__":
    records = updated(recorded(), {format: current(format) for format in FORMATS})
    RECORD.write_bytes(json.dumps(records, indent=1, ensure_ascii=False).encode() + b"\n")
