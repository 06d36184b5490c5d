"""Changes blobs with Microsoft's library, for `src/duckdb/stores/azure_store.cc`."""

from __future__ import annotations

import functools
import json
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from lakedex._lending import Json

if TYPE_CHECKING:
    from azure.storage.blob import BlobServiceClient

_RETRIES = 5
_TIMEOUT_SECONDS = 30


def change_blob(question: Json, content: bytes) -> Json:
    """The action is `put`, `create` or `remove`. The answer has Azure's code for the error, or an empty one."""
    try:
        from azure.core.exceptions import HttpResponseError, ServiceRequestError, ServiceResponseError

        account = _account(question["host"], json.dumps(question["credentials"]))
    except ImportError:
        return {"unavailable": True}
    blob, retries = account.get_blob_client(question["container"], question["key"]), []
    options: dict[str, Any] = {"retry_hook": lambda **_: retries.append(True)}
    try:
        if question["action"] == "remove":
            blob.delete_blob(**options)
        else:
            blob.upload_blob(content, overwrite=question["action"] == "put", **options)
    except (ServiceRequestError, ServiceResponseError):
        return {"code": "nothing", "doubtful": True}
    except HttpResponseError as error:
        if error.response is None:
            raise
        code = getattr(error.response, "headers", {}).get("x-ms-error-code") or str(error.status_code)
        return {"code": code, "doubtful": bool(retries) or (error.status_code or 0) >= 500}
    return {"code": "", "doubtful": False}


@functools.lru_cache(maxsize=8)
def _account(host: str, credentials: str) -> BlobServiceClient:
    """`credentials` has the fields of DuckDB's secret."""
    from azure.storage.blob import BlobServiceClient, ExponentialRetry

    secret = {field: value for field, value in json.loads(credentials).items() if value}
    retry = ExponentialRetry(initial_backoff=0, increment_base=2, retry_total=_RETRIES, random_jitter_range=1)
    options: dict[str, Any] = {"retry_policy": retry, "read_timeout": _TIMEOUT_SECONDS}
    if proxy := secret.get("http_proxy"):
        scheme, _, address = proxy.rpartition("://")
        user = ":".join(quote(secret.get(field, ""), safe="") for field in ("proxy_user_name", "proxy_password"))
        url = f"{scheme or 'http'}://{'' if user == ':' else f'{user}@'}{address}"
        options["proxies"] = {"http": url, "https": url}
    if "connection_string" in secret:
        account = BlobServiceClient.from_connection_string(secret["connection_string"], **options)
        if host and host.partition(".")[0] != account.account_name:
            raise ValueError("The connection string is for another account.")
        return account
    host = host or f"{secret['account_name']}.{secret.get('endpoint', 'blob.core.windows.net')}"
    return BlobServiceClient(f"https://{host}", _credential(secret), **options)


def _credential(secret: dict[str, str]) -> Any:
    provider = secret["provider"]
    if provider == "config":
        return None
    if provider == "access_token":
        return _Token(secret["access_token"])
    from azure import identity

    if provider == "managed_identity":
        chosen: dict[str, str] = {field: secret[field] for field in ("object_id", "resource_id") if field in secret}
        return identity.ManagedIdentityCredential(client_id=secret.get("client_id"), identity_config=chosen)
    if provider == "service_principal":
        principal = secret["tenant_id"], secret["client_id"]
        if "client_secret" in secret:
            return identity.ClientSecretCredential(*principal, secret["client_secret"])
        return identity.CertificateCredential(*principal, secret["client_certificate_path"])
    links: dict[str, Any] = {
        "cli": identity.AzureCliCredential,
        "default": identity.DefaultAzureCredential,
        "env": identity.EnvironmentCredential,
        "managed_identity": identity.ManagedIdentityCredential,
        "workload_identity": identity.WorkloadIdentityCredential,
    }
    return identity.ChainedTokenCredential(*(links[link]() for link in secret.get("chain", "default").split(";")))


class _Token:
    def __init__(self, token: str) -> None:
        self._token = token

    def get_token(self, *_scopes: str, **_options: object) -> object:
        from azure.core.credentials import AccessToken

        return AccessToken(self._token, 2**40)  # only Azure knows when it expires
