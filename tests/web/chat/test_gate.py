import pytest
from fastapi import FastAPI, WebSocket
from fastapi.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from structsense.web.chat.gate import Gate

HERE = "127.0.0.1:8000"


@pytest.fixture
def client():
    app = FastAPI()
    app.add_middleware(Gate, token="secret")
    app.post("/{token}/")(lambda: "in")

    @app.websocket("/{token}/")
    async def greet(socket: WebSocket):
        await socket.accept()
        await socket.send_text("in")

    return TestClient(app, base_url=f"http://{HERE}")


def test_its_own_page_gets_in_and_may_load_nothing_else(client):
    own = {"origin": f"http://{HERE}"}
    response = client.post("/secret/", headers=own)
    assert response.json() == "in"
    assert response.headers["content-security-policy"].startswith("default-src 'none'")
    with client.websocket_connect(f"ws://{HERE}/secret/", headers=own) as socket:
        assert socket.receive_text() == "in"


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/secre/", {}),
        ("/secret2/", {}),
        ("/s%C3%A9cret/", {}),
        ("/secret/", {"origin": "http://127.0.0.1:8001"}),
        ("/secret/", {"origin": "null"}),
        ("/secret/", {"host": "rebound.example", "origin": "http://rebound.example"}),
    ],
)
def test_others_are_refused_on_http_and_on_the_websocket(client, path, headers):
    assert client.post(path, headers=headers).status_code == 403
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(f"ws://{HERE}{path}", headers=headers):
        pass


def test_a_body_must_state_a_size_within_the_limit(client):
    response = client.post("/secret/", headers={"content-length": str(51 * 10**6)})
    assert response.status_code == 413
    assert response.json()["detail"].startswith("It is over the limit of 50 MB.")
    assert client.post("/secret/", content=iter([b"of no stated size"])).status_code == 411
