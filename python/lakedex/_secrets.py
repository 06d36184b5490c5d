"""The credentials that PyIceberg or delta-rs has for a table, as a secret of DuckDB for that table's folder alone."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lakedex._arguments import literal
from lakedex._errors import translated_errors

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_AZURE_SCHEMES = ("az", "azure", "abfs", "abfss")
_DELTA_OPTIONS = {
    "s3.access-key-id": ("aws_access_key_id", "access_key_id"),
    "s3.secret-access-key": ("aws_secret_access_key", "secret_access_key"),
    "s3.session-token": ("aws_session_token", "session_token"),
    "s3.region": ("aws_region", "region"),
    "s3.endpoint": ("aws_endpoint_url", "aws_endpoint", "endpoint_url", "endpoint"),
    "s3.force-virtual-addressing": ("aws_virtual_hosted_style_request",),
    "adls.account-name": ("azure_storage_account_name", "account_name"),
    "adls.account-key": ("azure_storage_account_key", "azure_storage_access_key", "account_key", "access_key"),
    "adls.sas-token": ("azure_storage_sas_key", "azure_storage_sas_token", "sas_key", "sas_token"),
    "adls.token": ("azure_storage_token", "bearer_token", "token"),
    "adls.tenant-id": ("azure_storage_tenant_id", "azure_tenant_id", "tenant_id"),
    "adls.client-id": ("azure_storage_client_id", "azure_client_id", "client_id"),
    "adls.client-secret": ("azure_storage_client_secret", "azure_client_secret", "client_secret"),
    "adls.blob-endpoint": ("azure_storage_endpoint", "azure_endpoint", "endpoint"),
}
"""delta-rs's names for each of PyIceberg's properties."""


@dataclass(frozen=True)
class Secret:
    name: str
    scope: str
    type: str
    provider: str
    options: dict[str, str | bool]

    def share_with(self, con: DuckDBPyConnection) -> None:
        """A secret of the user's for that folder comes first."""
        slots = "".join(f", {option} ?" for option in self.options)
        kind = f"TYPE {self.type}, PROVIDER {self.provider}, SCOPE {literal(self.scope)}"
        with translated_errors():
            present = con.execute("SELECT name FROM system.main.which_secret(?, ?)", [self.scope, self.type]).fetchall()
            if present in ([], [(self.name,)]):
                con.execute(
                    f"CREATE OR REPLACE TEMPORARY SECRET {self.name} ({kind}{slots})", list(self.options.values())
                )


def secret_of_delta(folder: str, storage_options: Mapping[str, str]) -> Secret | None:
    given = {name.lower(): value for name, value in storage_options.items()}
    return secret_of(
        folder, {ours: given[name] for ours, names in _DELTA_OPTIONS.items() for name in names if name in given}
    )


def secret_of(folder: str, properties: Mapping[str, str]) -> Secret | None:
    """From PyIceberg's properties. Nothing if they have no credentials for that store."""
    scheme, provider = folder.partition("://")[0], "config"
    if scheme in ("s3", "s3a", "s3n"):
        kind, options = "s3", _s3_options(properties)
    elif scheme in ("gs", "gcs") and "gcs.oauth2.token" in properties:
        kind = "gcs"
        options = {"bearer_token": properties["gcs.oauth2.token"], **_endpoint(properties.get("gcs.service.host"))}
    elif scheme in _AZURE_SCHEMES:
        kind, (provider, options) = "azure", _azure_options(folder, properties)
    else:
        return None
    scope = folder.rstrip("/") + "/"
    name = "lakedex_" + hashlib.sha256(scope.encode()).hexdigest()[:16]
    return Secret(name, scope, kind, provider, options) if options else None


def _endpoint(url: str | None) -> dict[str, str | bool]:
    return {"endpoint": url.split("://")[-1].rstrip("/"), "use_ssl": not url.startswith("http://")} if url else {}


def _s3_options(properties: Mapping[str, str]) -> dict[str, str | bool]:
    names = {"key_id": "access-key-id", "secret": "secret-access-key", "session_token": "session-token"}
    options: dict[str, str | bool] = {
        option: value
        for option, name in {**names, "region": "region"}.items()
        if (value := properties.get(f"s3.{name}") or properties.get(f"client.{name}"))
    }
    if endpoint := _endpoint(properties.get("s3.endpoint")):
        is_virtual = str(properties.get("s3.force-virtual-addressing")).lower() == "true"
        options |= endpoint | {"url_style": "vhost" if is_virtual else "path"}
    return options if "key_id" in options else {}


def _azure_options(folder: str, properties: Mapping[str, str]) -> tuple[str, dict[str, str | bool]]:
    given = {name.removeprefix("adls."): value for name, value in properties.items() if name.startswith("adls.")}
    if "connection-string" in given:
        return "config", {"connection_string": given["connection-string"]}
    host = folder.split("/")[2].rpartition("@")[2]
    account = host.partition(".")[0] if "." in host else given.get("account-name", "")
    url = _blob_endpoint(account, given)
    # A catalog vends a signature under the account's host.
    signature = given.get(f"sas-token.{host}") or given.get("sas-token")
    if signature or "account-key" in given:
        proof = f"SharedAccessSignature={signature.lstrip('?')}" if signature else f"AccountKey={given['account-key']}"
        suffix = f";EndpointSuffix={host.split('.', 2)[-1]}" if "." in host else ""
        place = f";BlobEndpoint={url};DfsEndpoint={url}" if url else suffix
        return "config", {"connection_string": f"AccountName={account};{proof}{place}"}
    where: dict[str, str | bool] = {"account_name": account}
    if url:
        where["endpoint"] = url.split("://")[-1].removeprefix(f"{account}.")
    if "token" in given:
        return "access_token", {**where, "access_token": given["token"]}
    names = ("tenant-id", "client-id", "client-secret")
    if all(name in given for name in names):
        return "service_principal", {**where, **{name.replace("-", "_"): given[name] for name in names}}
    return "config", {}


def _blob_endpoint(account: str, given: Mapping[str, str]) -> str | None:
    """Each of PyIceberg's readers has its own property for it, and delta-rs has a third."""
    if authority := given.get("blob-storage-authority"):
        place = account + authority if authority.startswith(".") else f"{authority}/{account}"
        return f"{given.get('blob-storage-scheme', 'https')}://{place}"
    return f"https://{given['account-host']}" if "account-host" in given else given.get("blob-endpoint")
