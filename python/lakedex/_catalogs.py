"""Finds tables in the catalogs of PyIceberg's configuration, for `src/duckdb/catalog/lent_catalogs.cc`."""

from __future__ import annotations

import functools
import json
import logging
from dataclasses import asdict
from typing import TYPE_CHECKING

from lakedex._lending import Json
from lakedex._secrets import secret_of

if TYPE_CHECKING:
    from pyiceberg.catalog import Catalog


def find_table(question: Json, _content: bytes) -> Json:
    """The answer is empty for an unknown catalog. Unless the question `loads`, it says no more than that."""
    try:
        from pyiceberg.utils.config import Config
    except ImportError:
        return {}
    catalog, *namespace, name = question["name"]
    try:
        properties = Config().get_catalog_config(catalog)
    except Exception as error:  # the name may yet be a file's
        logging.getLogger("lakedex").warning("PyIceberg cannot read its configuration (%s).", type(error).__name__)
        return {}
    if properties is None:
        return {}
    if not question["loads"]:
        return {"known": True}
    from pyiceberg.exceptions import NoSuchNamespaceError, NoSuchTableError, NotInstalledError

    try:
        table = _catalog(catalog, json.dumps(properties)).load_table((*".".join(namespace).split("."), name))
    except (NoSuchTableError, NoSuchNamespaceError):
        return {"known": True, "missing": True}
    except NotInstalledError as error:
        return {"known": True, "problem": str(error)}
    except Exception as error:  # its message may quote credentials
        remedy = f"Check the catalog {catalog!r} in .pyiceberg.yaml or in the PYICEBERG_CATALOG__ variables."
        return {"known": True, "problem": f"PyIceberg raised {type(error).__name__}. {remedy}"}
    secret = secret_of(table.location(), table.io.properties)
    return {"known": True, "metadata": table.metadata_location, "secret": secret and asdict(secret)}


@functools.lru_cache(maxsize=16)
def _catalog(name: str, properties: str) -> Catalog:
    """It keeps its token, and gets another when that expires."""
    from pyiceberg.catalog import load_catalog

    return load_catalog(name, **json.loads(properties))
