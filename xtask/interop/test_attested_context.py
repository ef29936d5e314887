"""Our server, as the official Python client and independent libraries see it."""

import asyncio
import base64
import hashlib
import os
import subprocess

import httpx2
import pytest
import rfc8785
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

EXTENSION = "ctxseal/attested-context"
TOKEN = "token-of-the-test-admin"


@pytest.fixture
def public_key(ctxseal):
    ctxseal("keygen", "issuer.pem")
    config = ctxseal.folder / "server.toml"
    config.write_text(config.read_text().replace("ephemeral_key = true", 'key = "issuer.pem"'))
    derived = subprocess.check_output(["openssl", "pkey", "-pubout", "-in", ctxseal.folder / "issuer.pem"])
    assert derived == (ctxseal.folder / "issuer.pem.pub").read_bytes()
    return load_pem_public_key(derived)


@pytest.fixture
def url(ctxseal, public_key):
    serve = [*ctxseal.words, "attested", "serve", ctxseal.folder / "server.toml", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        serve, env=os.environ | {"CTXSEAL_ADMIN_TOKEN": TOKEN}, stderr=subprocess.PIPE
    ) as server:
        yield server.stderr.readline().split()[-1].decode()
        server.terminate()


async def use(transport, public_key, is_admin):
    async with Client(transport) as client:
        assert client.protocol_version == "2026-07-28"
        assert EXTENSION in client.server_capabilities.extensions
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == ["get_context", "list_sources"][: 1 + is_admin]

        results = [await client.call_tool(name) for name in names]
        assert ("billing_address" in results[0].structured_content["context"]["account"]) == is_admin
        for result in results:
            claims, canonical = dict(result.meta[EXTENSION]), rfc8785.dumps(result.structured_content)
            signature = base64.urlsafe_b64decode(claims.pop("signature") + "==")
            assert claims["bundle_hash"] == "sha256:" + hashlib.sha256(canonical).hexdigest()
            assert [block.text.encode() for block in result.content] == [canonical]
            public_key.verify(signature, rfc8785.dumps(claims))
        if not is_admin:
            with pytest.raises(MCPError, match="Unknown tool"):
                await client.call_tool("list_sources")


@pytest.mark.parametrize("is_admin", [False, True])
def test_the_official_client_over_http(url, public_key, is_admin):
    http = httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {TOKEN}"} if is_admin else {}, trust_env=False
    )
    asyncio.run(use(streamable_http_client(url, http_client=http), public_key, is_admin))


@pytest.mark.parametrize("audience", ["public", "admin"])
def test_the_official_client_over_stdio(ctxseal, public_key, audience):
    serve = ["attested", "serve", str(ctxseal.folder / "server.toml"), "--stdio", "--audience", audience]
    asyncio.run(
        use(StdioServerParameters(command=ctxseal.words[0], args=serve), public_key, audience == "admin")
    )
