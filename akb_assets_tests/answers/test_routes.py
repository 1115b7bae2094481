import pytest

from akb_assets_tests.api.serving import client_of
from akb_assets_tests.scripted_model import ScriptedModel

QUESTION = {"question": "How much is a parking permit?"}
SCENARIO = {"scenario": "a refund on an annual plan after 20 days"}


@pytest.mark.parametrize(
    ("workspace", "hits", "answer", "decision"),
    [("default", 1, "A parking permit costs $40.", "allowed"), ("other", 0, None, "no_rule")],
)
def test_a_user_is_answered_from_one_workspace(company, workspace, hits, answer, decision):
    client, headers = client_of(company), {"X-Persona": "user", "X-Workspace": workspace}
    assert client.get("/v1/search?q=cellar", headers=headers).json()["total"] == hits
    assert client.post("/v1/ask", json=QUESTION, headers=headers).json()["answer"] == answer
    ruling = client.post("/v1/agent/run", json=SCENARIO, headers=headers).json()
    assert ruling["decision"] == decision


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/ask", {"question": ""}),
        ("/v1/agent/run", SCENARIO | {"knowledge": False}),
        ("/v1/tickets", {"title": "Mend the lift", "webhook_url": "elsewhere"}),
    ],
)
def test_a_wrong_body_is_refused(published, path, body):
    assert client_of(published).post(path, json=body).status_code == 422


@pytest.mark.parametrize(("embedder", "second"), [("", 200), ("small", 429)])
def test_a_search_counts_as_a_model_call_only_with_an_embedder(
    published, monkeypatch, embedder, second
):
    with ScriptedModel() as model:
        model.configure(monkeypatch, embedder=embedder)
        client = client_of(
            published, api={"model_calls_per_minute": 1}, answers={"use_model": False}
        )
        assert client.get("/v1/search?q=cellar").status_code == 200
        assert client.get("/v1/search?q=cellar").status_code == second
        assert client.post("/v1/ask", json=QUESTION).status_code == second
