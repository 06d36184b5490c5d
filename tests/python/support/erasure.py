"""Looking for values in a home's bytes, without lakedex's help."""

import pyarrow.parquet as pq

from .folders import files_under

# The lowest and the highest name, so they are bounds of blocks, leaves and runs too.
SECRETS = ["!secret-lowest-of-all", "~secret-highest-of-all"]


def holders(home, secrets=SECRETS):
    def text_of(path):
        decoded = repr(pq.read_table(path).to_pydict()).encode() if path.suffix == ".parquet" else b""
        return path.read_bytes() + decoded

    # A bound may be cut short, so a telling prefix counts.
    needles = [form for secret in secrets for form in (secret[:8].encode(), secret[:8].encode().hex().encode())]
    return [path.name for path in files_under(home) if any(needle in text_of(path) for needle in needles)]


def leave_as_killed(lake, name):
    """Leaves what a create does that is killed before it publishes. Its entry must be the home's last."""
    folder = lake.folder(name)
    max((lake.home / "log").iterdir()).unlink()
    return folder
