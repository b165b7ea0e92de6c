"""Feeds, against local stand-ins that behave as the services' documentation says."""

import json
import os
import re
import threading
from datetime import UTC, date, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import pytest

from beatcast.domain import OPERATOR, ImportOptions
from beatcast.errors import Refusal
from beatcast.ingest.feeds import socrata
from beatcast.ingest.feeds.schedule import is_due
from beatcast.store.feeds import Feed
from beatcast.store.uploads import get_upload
from beatcast_worker.tasks.feeds import run_feed
from beatcast_worker.tasks.imports import import_upload
from tests.support import HEADER, spread_rows, table


@pytest.fixture
def portal():
    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            address = urlsplit(self.path)
            query = dict(parse_qsl(address.query or body))
            server.requests.append((query, self.headers))
            status, reply = (
                server.mishaps.pop(0)
                if server.mishaps
                else (200, server.respond(address.path, query))
            )
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.mishaps = [], []
    server.url = f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()


def add_feed(agency, kind, address, **more):
    admin = agency.api()
    answer = admin.post(
        "/feeds", json={"name": "Nightly", "kind": kind, "address": str(address), **more}
    )
    assert answer.status_code == 201, answer.text
    return admin


def fetch(agency):
    with agency.installation.session() as session:
        batches = run_feed(session, agency.installation.vault, 1, lambda *_: None)
        session.commit()
        return batches


def last_counts(admin):
    return {
        name: count for name, count in admin.get("/imports").json()[0]["counts"].items() if count
    }


def as_socrata(rows):
    def respond(path, query):
        assert path == "/resource/abcd-1234.json"
        if query.get("$select") == ":updated_at":
            return [{":updated_at": max(row[":updated_at"] for row in rows)}]
        assert query["$order"] == ":id"
        since = re.fullmatch(r":updated_at > '(.+)'", query.get("$where", ":updated_at > '0'"))[1]
        changed = [row for row in rows if row[":updated_at"] > since]
        page = changed[int(query["$offset"]) :][: int(query["$limit"])]
        return [{name: value for name, value in row.items() if name[0] != ":"} for row in page]

    return respond


def socrata_rows(count):
    return [
        dict(zip(HEADER.split(","), row.split(","), strict=True))
        | {":updated_at": "2024-03-16T01:00:00.000Z"}
        for row in spread_rows(count)
    ]


def test_socrata_is_paged_retried_and_read_incrementally(agency, portal, monkeypatch):
    monkeypatch.setattr(socrata, "PAGE_ROWS", 10)
    rows = socrata_rows(25)
    # Socrata leaves out empty fields.
    del rows[0]["longitude"], rows[0]["latitude"]
    portal.respond = as_socrata(rows)
    portal.mishaps = [(202, {}), (429, {"error": True, "message": "Slow down"}), (500, None)]
    admin = add_feed(
        agency, "socrata", f"{portal.url}/Safety/Crimes/abcd-1234/about_data", token="sesame"
    )
    assert fetch(agency) == 1
    assert last_counts(admin) == {"rows": 25, "new": 25, "unlocated": 1}
    assert {headers["X-App-Token"] for _, headers in portal.requests} == {"sesame"}
    assert "sesame" not in admin.get("/feeds").text

    assert fetch(agency) == 0
    rows[3] |= {"offence": "Robbery", ":updated_at": "2024-03-17T01:00:00.000Z"}
    fetch(agency)
    assert last_counts(admin) == {"rows": 1, "changed": 1}


def test_answers_hold_for_a_batch_that_leaves_out_empty_fields(agency, portal):
    rows = [row | {"kind": "Arson", "address": "1 Elm St"} for row in socrata_rows(3)]
    agency.load(
        json.dumps([{k: v for k, v in row.items() if k[0] != ":"} for row in rows]),
        "--column",
        "offence=kind",
    )
    portal.respond = as_socrata([socrata_rows(4)[3] | {"kind": "Arson"}])
    add_feed(agency, "socrata", f"{portal.url}/resource/abcd-1234.json")
    assert fetch(agency) == 1
    assert [row["offence"] for row in agency.exported()] == ["Arson"] * 4


def test_a_fetch_that_breaks_off_or_is_overtaken_leaves_no_false_state(agency, portal, tmp_path):
    admin = add_feed(agency, "folder", tmp_path / "mistyped")
    with pytest.raises(Refusal, match="no folder"):
        fetch(agency)

    def point_at(kind, path):
        admin.put("/feeds/1", json={"name": "Nightly", "kind": kind, "address": portal.url + path})

    point_at("arcgis", "/FeatureServer/0")
    portal.mishaps = [(200, {"fields": [{}]}), (200, [])]
    with pytest.raises(AttributeError):
        fetch(agency)
    assert "unexpected error" in admin.get("/feeds").json()[0]["error"]

    def respond_too_late(path, query):
        point_at("socrata", "/resource/wxyz-1234.json")
        return as_socrata(socrata_rows(3))(path, query)

    point_at("socrata", "/resource/abcd-1234.json")
    portal.respond = respond_too_late
    assert (fetch(agency), agency.sql("SELECT cursor FROM feeds")) == (0, [({},)])


@pytest.mark.parametrize(
    ("mishaps", "cause"),
    [
        ([(403, {"error": True, "message": "Invalid app_token"})], "403: Invalid app_token"),
        ([(503, None)] * 5, "answered 503"),
        ([(302, None)], "has moved to /elsewhere"),
        ([(200, {"hello": 1})], "not that of a Socrata dataset"),
    ],
)
def test_a_failed_fetch_is_shown_and_loses_nothing(agency, portal, mishaps, cause):
    portal.respond, portal.mishaps = as_socrata(socrata_rows(3)), list(mishaps)
    admin = add_feed(agency, "socrata", f"{portal.url}/resource/abcd-1234.json")
    with pytest.raises(Refusal, match=cause):
        fetch(agency)
    assert cause in admin.get("/feeds").json()[0]["error"]
    assert "Nightly failed" in admin.get("/overview").json()["warnings"][0]
    fetch(agency)
    assert (last_counts(admin)["new"], admin.get("/feeds").json()[0]["error"]) == (3, None)


def test_arcgis_is_read_by_ids_despite_limits_and_errors_inside_200(agency, portal):
    day = 86_400_000
    features = {
        n: {
            "attributes": {
                "OBJECTID": n,
                "CCN": f"C{n}",
                "OFFENSE": "Theft",
                "START_DATE": 1709667000000,
                "EDITED": 1709667000000 + n * 2 * day,
            },
            "geometry": {"x": -77 - n / 1000, "y": 38.9},
        }
        for n in range(1, 12)
    }

    def respond(path, query):
        if not path.endswith("/query"):
            return {
                "fields": [{}],
                "maxRecordCount": 4,
                "editFieldsInfo": {"editDateField": "EDITED"},
            }
        if query.get("returnIdsOnly"):
            since = (
                re.fullmatch(r"1=1|EDITED >= TIMESTAMP '(.+)'", query["where"])[1] or "1970-01-01"
            )
            limit = datetime.fromisoformat(since).replace(tzinfo=UTC).timestamp() * 1000
            return {
                "objectIds": [n for n, f in features.items() if f["attributes"]["EDITED"] >= limit][
                    ::-1
                ]
            }
        ids = [int(n) for n in query["objectIds"].split(",")]
        assert (len(ids) <= 4, query["outSR"]) == (True, "4326")
        return {"features": [features[n] for n in ids[:3]], "exceededTransferLimit": len(ids) > 3}

    portal.respond, portal.mishaps = (
        respond,
        [(200, {"error": {"code": 498, "message": "Invalid token."}})],
    )
    admin = add_feed(
        agency, "arcgis", f"{portal.url}/rest/services/Crime/FeatureServer/0/query?f=json"
    )
    with pytest.raises(Refusal, match="498: Invalid token"):
        fetch(agency)
    portal.mishaps = [(200, {"error": {"code": 500, "message": "Busy"}})]
    fetch(agency)
    assert last_counts(admin) == {"rows": 11, "new": 11}
    assert agency.exported()[0]["occurred"] == "2024-03-05T14:30-05:00"

    features[2]["attributes"] |= {"OFFENSE": "Arson", "EDITED": 1709667000000 + 40 * day}
    fetch(agency)
    assert last_counts(admin) == {"rows": 2, "changed": 1, "unchanged": 1}


def drop(folder, name, content):
    (folder / name).write_text(content)
    settled = datetime.now().timestamp() - 600 + len(list(folder.iterdir()))
    os.utime(folder / name, (settled, settled))


def night(number, count=100):
    return spread_rows(count, number * 100, date(2024, 3, 1) + timedelta(days=number))


SUSPICIOUS = {
    "There are no coordinates": table("X1,Theft,2024-03-11", header="case,offence,occurred"),
    "have no usable place": table(*(row.rsplit(",", 2)[0] + ",," for row in night(10))),
    "50 new records for 1 more day": table(*night(10, 50)),
    "would be rejected": table(*night(10), *["X,Theft,never,-77,38.9"] * 30),
    "lost the column for: id": table(
        *(row.partition(",")[2] for row in night(10)), header=HEADER[5:]
    ),
}


@pytest.mark.parametrize("reason", SUSPICIOUS)
def test_a_suspicious_batch_is_held_until_an_admin_decides(agency, tmp_path, reason):
    drop(tmp_path, "history.csv", table(*(row for number in range(9) for row in night(number))))
    drop(tmp_path, "good.csv", table(*night(9)))
    drop(tmp_path, "odd.csv", SUSPICIOUS[reason])
    (tmp_path / "still-being-written.csv").write_text(table(*night(12)))
    admin = add_feed(agency, "folder", tmp_path)
    assert fetch(agency) == 2
    held = admin.get("/feeds").json()[0]["held"]
    assert (held["name"], reason in held["reason"], len(agency.exported())) == (
        "odd.csv",
        True,
        1000,
    )
    with pytest.raises(Refusal, match="held for review"):
        fetch(agency)

    status = admin.get("/status").json()
    assert (status["feeds"][0]["held"], "held for review" in status["problems"][-1]) == (True, True)

    admin.delete(f"/uploads/{held['upload']}")
    drop(tmp_path, "mended.csv", table(*night(10)))
    assert (fetch(agency), len(agency.exported())) == (1, 1100)


def test_a_held_batch_that_is_let_in_becomes_the_feeds_own(agency, tmp_path):
    def without_ids(number):
        return table(*(row.partition(",")[2] for row in night(number)), header=HEADER[5:])

    drop(tmp_path, "first.csv", table(*night(0)))
    drop(tmp_path, "second.csv", without_ids(1))
    admin = add_feed(agency, "folder", tmp_path)
    fetch(agency)
    (before,) = admin.get("/feeds").json()
    with agency.installation.session() as session, session.begin():
        held, vault = get_upload(session, before["held"]["upload"]), agency.installation.vault
        import_upload(session, vault, OPERATOR, held, ImportOptions(), lambda *_: None)
    assert admin.get("/feeds").json()[0]["delivered_at"] > before["delivered_at"]
    drop(tmp_path, "third.csv", without_ids(2))
    assert fetch(agency) == 1


def test_every_page_warns_when_a_feed_has_been_silent_for_three_nights(agency, tmp_path):
    today = datetime.now(ZoneInfo("America/New_York")).date()
    agency.load(table(*spread_rows(5, day=today - timedelta(days=4))))
    add_feed(agency, "folder", tmp_path)
    assert "The newest incident is" in agency.api("viewer").get("/overview").json()["warnings"][0]
    agency.load(table(*spread_rows(5, 5, day=today - timedelta(days=1))))
    assert agency.api("viewer").get("/overview").json()["warnings"] == []


def test_a_token_does_not_follow_a_changed_address(agency):
    admin = add_feed(
        agency, "socrata", "https://a.example/resource/abcd-1234.json", token="sesame", paused=True
    )
    moved = {
        "name": "Nightly",
        "kind": "socrata",
        "address": "https://b.example/resource/abcd-1234.json",
        "paused": True,
    }
    admin.put("/feeds/1", json=moved)
    assert agency.sql("SELECT token FROM feeds") == [(None,)]
    assert (
        admin.put("/feeds/1", json=moved | {"address": "file:///etc/abcd-1234"}).status_code == 400
    )


@pytest.mark.parametrize(
    ("tried", "now", "error", "due"),
    [
        ("03 04:00", "04 03:59", None, False),
        ("03 04:00", "04 04:00", None, True),
        ("01 04:00", "04 01:00", None, True),
        ("04 04:00", "04 04:30", "down", False),
        ("04 04:00", "04 05:00", "down", True),
    ],
)
def test_a_daily_feed_is_due(tried, now, error, due):
    def at(text):
        return datetime.fromisoformat(f"2024-03-{text}").replace(
            tzinfo=ZoneInfo("America/New_York")
        )

    assert is_due(Feed(hour=4, paused=False, tried_at=at(tried), error=error), at(now)) == due
