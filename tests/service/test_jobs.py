"""Jobs, with a real broker and worker."""

import os

import httpx

from tests.support import spread_rows, table, wait_until


def client_of(agency, server):
    return httpx.Client(base_url=f"{server.url}/api/v1", headers=agency.api().headers, timeout=60)


def ended(client, job):
    def status():
        found = client.get(f"/jobs/{job}").json()
        return found["state"] not in ("queued", "running") and found

    return wait_until(status)


def start_import(client, content):
    upload = client.post("/uploads?name=export.csv", content=content).json()["id"]
    first, second = (client.post(f"/uploads/{upload}/import", json={}).json() for _ in range(2))
    assert second.get("id", first["id"]) == first["id"]
    return first["id"]


def test_a_cancelled_or_refused_import_stores_nothing(agency, serve):
    client = client_of(agency, serve(agency))
    waiting = "SELECT 1 FROM pg_locks WHERE relation = 'audit'::regclass AND NOT granted"
    # The audit row is an import's last write, so all its records are in by then.
    with agency.installation.engine.connect() as blocker:
        blocker.exec_driver_sql("LOCK audit IN EXCLUSIVE MODE")
        job = start_import(client, table(*spread_rows(50)))
        wait_until(lambda: agency.sql(waiting))
        client.post(f"/jobs/{job}/cancel")
    failed = ended(client, start_import(client, "name,price\nTea,3\n"))
    assert "does not look like an incident export" in failed["error"]
    assert agency.sql("SELECT count(*) FROM incidents") == [(0,)]


def test_the_scheduler_imports_a_watched_folder_and_a_forecast_follows(city, serve, tmp_path):
    (tmp_path / "night.csv").write_text(
        table(*(f"N{n},Theft,2025-01-01 10:{n + 10},{-98.65 + n / 1e4},39.8" for n in range(40)))
    )
    os.utime(tmp_path / "night.csv", (1e9, 1e9))
    client = client_of(city, serve(city))
    client.post(
        "/feeds", json={"name": "Records", "kind": "folder", "address": str(tmp_path), "hour": None}
    )
    wait_until(lambda: client.get("/forecasts").json()[0]["origin"] == "2025-01-02")
    assert client.get("/imports").json()[0]["made_by"] == "(feed Records)"
    # The worker publishes, so nobody need wait for it.
    wanted = {"method": "count", "publish": True}
    assert client.post("/forecasts", json=wanted | {"cell": 100}).status_code == 400
    made = ended(client, client.post("/forecasts", json=wanted).json()["job"]["id"])
    assert city.api("supervisor").get("/forecasts").json()[0]["id"] == made["result"]["forecast"]
    (entry, *_) = client.post("/audit/search", json={"action": "publish"}).json()
    assert (entry["user"], entry["address"]) == ("admin", "127.0.0.1")
